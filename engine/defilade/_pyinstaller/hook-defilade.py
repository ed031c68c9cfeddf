from PyInstaller.utils.hooks import collect_data_files, collect_submodules

# The public names load on first use, from a list in a .pyi file, so PyInstaller sees no import of them.
hiddenimports = collect_submodules("defilade", lambda name: not name.startswith(("defilade.rl", "defilade._")))
datas = collect_data_files("defilade", includes=["*.pyi"])
# The cache of kernels is keyed on their source.
module_collection_mode = "py"
