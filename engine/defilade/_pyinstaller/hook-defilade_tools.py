from PyInstaller.utils.hooks import collect_data_files, copy_metadata

# The viewer's shaders, and the version that a sweep records.
datas = collect_data_files("defilade_tools", excludes=["**/__pycache__"]) + copy_metadata("defilade")
