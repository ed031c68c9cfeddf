from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("defilade_scenarios", include_py_files=True, excludes=["**/__pycache__"])
