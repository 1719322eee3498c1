pytest_plugins = ["guard_fixtures"]
