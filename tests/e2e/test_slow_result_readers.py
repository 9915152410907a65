"""xarray and pandas read our times back equal. A test runs where its library is installed, as by `.ci/run full`."""

import importlib
import unittest
import warnings

import numpy as np
from harness import RelmrTest
from result_times import load, random_times, write_times


def library(name):
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise unittest.SkipTest(f"{name} is not installed") from error


class Readers(RelmrTest):
    def setUp(self):
        super().setUp()
        self.columns = random_times(500)
        self.scalars = {name: values for name, values in self.columns.items() if values.ndim == 1}
        write_times(self.folder / "in.h5", self.columns)

    def copy(self, columns, output):
        self.succeed("copy", "in.h5", "--columns", ",".join(columns), "-o", output, ranks=3)
        return self.folder / output

    def assert_times(self, read, columns):
        for name, values in columns.items():
            got = np.asarray(read[name])
            self.assertEqual(got.dtype.kind, values.dtype.kind, name)
            np.testing.assert_array_equal(got, values, name)

    def check_xarray(self, **options):
        xarray = library("xarray")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # older releases cast NaN on their way to NaT
            data = xarray.load_dataset(self.copy(self.columns, "out.h5"), group="result", **options)
        # They also take a column with a fill value through float64, which rounds its large counts.
        if not hasattr(xarray, "coders"):
            for name in [name for name in self.columns if name.endswith("s_gaps")]:
                values, got = self.columns.pop(name), data[name].values
                np.testing.assert_array_equal(np.isnat(got), np.isnat(values), name)
                self.assertLess(abs(got - values)[~np.isnat(values)].max(), np.timedelta64(3, "us"), name)
        self.assert_times(data, self.columns)

    def test_xarray_by_netcdf4(self):
        library("netCDF4")
        self.check_xarray(engine="netcdf4")

    def test_xarray_by_h5netcdf(self):
        library("h5netcdf")
        self.check_xarray(engine="h5netcdf", phony_dims="sort")

    def test_pandas_by_the_recipe(self):
        pandas = library("pandas")
        self.assert_times(pandas.DataFrame(load(self.copy(self.scalars, "out.h5"))), self.scalars)

    def test_pandas_from_csv(self):
        pandas = library("pandas")
        for name, values in self.scalars.items():  # pandas refuses the two signs of -1 day -02:00:00
            if values.dtype.kind == "m":
                self.scalars[name] = np.where(values < np.timedelta64(-1, "D"), -values, values)
        write_times(self.folder / "in.h5", self.scalars)
        instants = [name for name, values in self.scalars.items() if values.dtype.kind == "M"]
        options = {} if pandas.__version__.startswith("1.") else {"date_format": "ISO8601"}
        frame = pandas.read_csv(self.copy(self.scalars, "out.csv"), parse_dates=instants, **options)
        read = {name: frame[name] if name in instants else pandas.to_timedelta(frame[name]) for name in frame}
        self.assert_times(read, self.scalars)
