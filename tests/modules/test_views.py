"""`view`: one tree of links, which is replaced in one step and which `gc` heeds."""

import os
import subprocess
import threading

from support import USER, library, script


def files(site, name, contents, *steps, **keys):
    writes = [f'mkdir -p "$PREFIX/{os.path.dirname(path)}"; echo {text} > "$PREFIX/{path}"'
              for path, text in contents.items()]
    site.recipe(name, build=script(*writes, *steps), **keys)


def listing(view):
    return sorted(os.path.relpath(os.path.join(folder, name), view)
                  for folder, _, names in os.walk(view) for name in names)


def test_a_view_has_the_installs_and_what_they_need_at_run_time(site):
    library(site)
    files(site, "tool", {"bin/tool": "x"})
    files(site, "app", {"share/a b/é": "x", "share/info/dir": "x", "bin/note": "x"},
          USER.format("$PREFIX/bin/app", "$LDFLAGS -lf"), 'ln -s app "$PREFIX/bin/alias"',
          depends=["dep", {"spec": "tool", "type": "build"}])
    site.run("install", "app")
    view = site.path / "new/view"
    result = site.json("view", f"{view}/", "app")
    assert listing(view) == ["bin/alias", "bin/app", "bin/note", "lib/libf.so", "share/a b/é"]
    assert (result["view"], result["links"], len(result["installs"])) == (str(view), 5, 2)
    assert (view / "lib/libf.so").readlink() == site.prefix("dep") / "lib/libf.so"
    subprocess.run([view / "bin/alias"], check=True)
    (site.path / "stack.yaml").write_text("specs: [tool, dep]")
    site.run("view", view, "-f", site.path / "stack.yaml")
    assert listing(view) == ["bin/tool", "lib/libf.so"]


def test_two_perl_modules_share_a_view(site):
    for name in ("one", "two"):
        files(site, name, {"lib/perl5/x86_64-linux/perllocal.pod": name, f"lib/{name}.pm": "1"})
    site.run("install", "one", "two")
    site.run("view", site.path / "view", "one", "two")
    assert listing(site.path / "view") == ["lib/one.pm", "lib/two.pm"]


def test_a_clash_is_named_and_leaves_the_old_view(site):
    files(site, "a", {"bin/run": "a", "conf": "a", "LICENSE": "same"})
    files(site, "b", {"bin/run": "b", "conf/conf": "b"})
    files(site, "c", {"LICENSE": "same"})
    site.run("install", "a", "b", "c")
    view = site.path / "view"
    assert "both have LICENSE, with the same contents" in site.run("view", view, "a", "c").stderr
    said = site.fails(1, "view", view, "a", "b")
    assert "a@1.0/" in said and "b@1.0/" in said and "both have bin/run and conf" in said
    assert (view / "bin/run").read_text() == "a\n"
    site.fails(1, "view", site.path / "other", "a", "b")
    assert not list(site.path.glob("*other*"))


def test_a_link_to_a_folder_is_merged_and_nothing_is_written_through_it(site):
    files(site, "a", {"lib/a": "a"}, 'ln -s lib "$PREFIX/lib64"; ln -s . "$PREFIX/self"')
    files(site, "b", {"lib64/b": "b"}, 'ln -s . "$PREFIX/self"')
    site.run("install", "a", "b")
    site.run("view", site.path / "view", "a", "b")
    assert listing(site.path / "view") == ["lib/a", "lib64/a", "lib64/b"]
    site.run("verify")


def test_only_a_view_or_an_empty_folder_is_replaced(site):
    site.recipe("a")
    site.run("install", "a")
    (site.path / "work").mkdir()
    (site.path / "work/thesis").write_text("mine")
    (site.path / "link").symlink_to("work")
    (site.path / "dangling").symlink_to("nowhere")
    for name in ("work", "work/thesis", "link", "dangling"):
        assert "is not a view" in site.fails(2, "view", site.path / name, "a")
    assert listing(site.path / "link") == ["thesis"]
    (site.path / "empty").mkdir()
    site.run("view", site.path / "empty", "a")
    (site.path / "empty/notes").write_text("mine")
    site.run("view", site.path / "empty", "a")
    assert "files that are not the view's" in site.run("view", site.path / "empty", "a").stderr
    assert [path.read_text() for path in site.path.glob(".empty*/*/notes")] == ["mine"]


def test_a_reader_never_finds_the_view_missing_while_two_writers_replace_it(site):
    for name in "ab":
        files(site, name, {"bin/which": name, **{f"share/{name}{i}": i for i in range(20)}})
    site.run("install", "a", "b")
    view, seen, done = site.path / "view", set(), threading.Event()
    site.run("view", view, "a")

    def read():
        while not done.wait(0.0002):
            seen.add(os.path.lexists(view))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for _ in range(4):
            writers = [site.start("view", view, name) for name in "ab"]
            assert [(each.communicate(), each.returncode)[1] for each in writers] == [0, 0]
            name = (view / "bin/which").read_text().strip()
            assert [path[6] for path in listing(view)[1:]] == [name] * 20
    finally:
        done.set()
        reader.join()
    assert seen == {True} and len(list(site.path.glob(".view*/[0-9]*"))) == 2


def test_gc_keeps_what_a_view_uses_for_as_long_as_it_does(site):
    files(site, "below", {"below": "x"})
    files(site, "a", {"a": "x"}, depends=["below"])
    files(site, "b", {"b": "x"})
    site.recipe("top", depends=["a", "b"])
    site.run("install", "top")
    view = site.path / "view"
    site.run("view", "view", "a", "b", cwd=site.path)
    site.run("uninstall", "-y", "top")
    site.run("gc", "-y")
    assert site.installed() == ["a", "b", "below"]
    site.run("view", view, "b")
    site.run("gc", "-y")
    assert site.installed() == ["b"]
    view.unlink()
    site.run("gc", "-y")
    assert site.installed() == []


def test_a_view_on_a_file_system_that_is_not_mounted_still_counts(site):
    files(site, "a", {"a": "x"})
    site.recipe("top", depends=["a"])
    site.run("install", "top")
    mount_point = site.path / "project"
    (mount_point / "software").mkdir(parents=True)
    site.run("view", mount_point / "software/view", "a")
    site.run("uninstall", "-y", "top")
    mount_point.rename(site.path / "unmounted")
    mount_point.mkdir()
    site.run("gc", "-y")
    assert site.installed() == ["a"]
    mount_point.rmdir()
    assert "view --remove" in site.run("gc", "-y").stderr and site.installed() == ["a"]
    site.run("view", "--remove", mount_point / "software/view")
    site.run("gc", "-y")
    assert site.installed() == []


def test_a_view_counts_while_its_folder_cannot_be_listed(open_site):
    user = {"user": 65534, "group": 65534}
    open_site.recipe("a")
    open_site.recipe("top", depends=["a"])
    folder = open_site.path / "project"
    for words in (["install", "top"], ["view", folder / "disk/view", "a"],
                  ["uninstall", "-y", "top"]):
        open_site.run(*words, **user)
    (folder / "disk/view").unlink()
    next(folder.glob("disk/.view*")).rename(folder / "disk/other")
    for mode, left in (0o111, ["a"]), (0o755, []):
        (folder / "disk").chmod(mode)
        open_site.run("gc", "-y", **user)
        assert open_site.installed() == left


def test_a_user_who_cannot_write_the_root_gets_a_view_and_a_warning(open_site):
    open_site.recipe("a")
    open_site.run("install", "a")
    result = open_site.run("view", open_site.path / "view", "a", user=65534, group=65534)
    assert "will not know of this view" in result.stderr
    assert listing(open_site.path / "view") == ["file"]


def test_what_only_a_compiler_needs_gives_way(toy):
    toy.recipe("base", versions=["1", "2"], build=script('echo $HPCPKG_VERSION > "$PREFIX/base"'))
    toy.run("install", "app", "%toy")
    assert "only a compiler needs" in toy.run("view", toy.path / "view", "app").stderr
    assert (toy.path / "view/base").read_text() == "2\n"
    assert "bin/toycc" in listing(toy.path / "view")
