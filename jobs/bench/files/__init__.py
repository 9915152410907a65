"""The group `files`: a grid in netCDF, tables in FITS, and a compressed result."""
