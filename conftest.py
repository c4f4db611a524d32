pytest_plugins = [
    "tests.support.browser",
    "tests.support.databases",
    "tests.support.network_guard",
    "tests.support.speed",
    "tests.support.world",
]
