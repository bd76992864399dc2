"""A recipe's checks, which prove that a variant took effect."""


def test_a_configure_that_accepts_a_feature_and_drops_it_fails_the_install(site):
    site.package("a", {
        "configure": '#!/bin/sh\necho "P=${1#*=}" > config.mk; echo "accepted $2"\n',
        "Makefile": "include config.mk\nall:\ninstall:\n\tinstall -D /dev/null $(P)/lib/tcp.so\n",
    }, variants={"verbs": {"default": True}},
        build={"system": "autotools", "args": [{"with": "verbs"}]},
        checks=[{"file": "lib/verbs.so", "when": "+verbs"}])
    error = site.fails(1, "install", "a+verbs")
    assert "lib/verbs.so" in error and "a+verbs needs that" in error
    site.assert_absent("a")
    assert site.built("a~verbs") == ["a"]
    assert "accepted --without-verbs" in site.run("log", "a").stdout
