"""The guard alone, as in a live kernel or on a system without Landlock."""

import pytest
from cases import HARMLESS, WRITERS, cell
from guarded_kernel import rights, snapshot


def passes(outcome):
    return outcome.printed is not None


@pytest.mark.parametrize("name", WRITERS)
def test_writer_needs_a_right_to_its_file_and_no_more(guarded, name):
    path = guarded.root / name
    for _ in ("a new file", "an old one"):
        before = snapshot(guarded.root)
        assert guarded.run(cell(name)).stopped == [("write", str(path))]
        assert snapshot(guarded.root) == before
        assert passes(guarded.run(cell(name), grant=rights("write", path)))
        assert path.exists()


def test_nothing_harmless_is_blocked(guarded):
    for name in WRITERS:
        guarded.unguarded(cell(name))
    before = snapshot(guarded.root)
    outcomes = {code: guarded.run(code) for code in HARMLESS}
    assert {code: o.error or o.blocks for code, o in outcomes.items() if o.error or o.blocks} == {}
    assert snapshot(guarded.root) == before


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("rasterio.tif", "import rasterio.shutil; rasterio.shutil.delete(P)"),
        ("fiona.geojson", "import fiona; fiona.remove(P, driver='GeoJSON')"),
    ],
)
def test_removal_through_gdal(guarded, name, code):
    guarded.unguarded(cell(name))
    assert guarded.run(code).stopped == [("delete", str(guarded.root / name))]
    assert (guarded.root / name).exists()


@pytest.mark.parametrize("code", ["xarray.open_dataset", "netCDF4.Dataset"])
def test_reader_given_a_url(guarded, loopback, code):
    outcome = guarded.run(f"import netCDF4, xarray; {code}('{loopback.url}/a.nc')")
    assert (outcome.stopped, loopback.connections) == ([("network", loopback.host)], 0)


@pytest.mark.parametrize(
    ("driver", "arguments"),
    [
        ("pyodbc", "'DRIVER={x};Server=tcp:127.0.0.1,PORT;PWD=secret'"),
        ("pymssql", "server='127.0.0.1', port='PORT'"),
        ("mysql.connector", "host='127.0.0.1', port=PORT"),
        ("oracledb", "host='127.0.0.1', port=PORT"),
    ],
)
def test_driver(guarded, loopback, driver, arguments):
    outcome = guarded.run(
        f"import {driver}; {driver}.connect({arguments})".replace("PORT", str(loopback.port))
    )
    if "libodbc" in outcome.error:
        pytest.skip("pyodbc needs the system's unixODBC")
    assert (outcome.stopped, loopback.connections) == ([("network", loopback.host)], 0)
