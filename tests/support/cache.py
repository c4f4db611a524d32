"""Large things that tests download or build. They are kept outside the repository, and shared by its clones."""

from bot.models import cache


def made_once(name, make):
    return cache.made_once(cache.cache_folder("nodbot-tests") / name, make)
