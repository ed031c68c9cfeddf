from PyInstaller.utils.hooks import collect_data_files, collect_submodules

# Its compiled modules import the others where PyInstaller cannot see.
hiddenimports = collect_submodules("rasterio", lambda name: not name.startswith("rasterio.rio"))
datas = collect_data_files("rasterio", includes=["gdal_data", "proj_data"])
