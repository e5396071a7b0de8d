import pytest

from penjing.compress.recipe import read_recipe


def test_shipped_recipes_are_valid(root):
    names = [path.stem for path in (root / "compress/recipes").glob("*.toml")]
    assert {"tiny", "zh", "adapt"} <= set(names)
    assert all(read_recipe(name).format in (1, 2) for name in names)


def test_a_base_recipe_gives_what_is_left_out(tmp_path):
    (path := tmp_path / "mine.toml").write_text('\ufeffbase = "tiny"\r\n[task]\r\nepochs = 7', encoding="utf-8")
    recipe = read_recipe(str(path))
    assert (recipe.task.epochs, recipe.task.batch, recipe.student.width) == (7, 32, 64)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[task]\nepoch = 3", "task: unknown key 'epoch'; did you mean 'epochs'"),
        ("[studnet]", "did you mean 'student'"),
        ('[task]\nepochs = "3"', "task.epochs: Input should be a valid number"),
        ("[task]\nepochs = inf", "task.epochs"),
        ("[student]\nwidth = 100", "multiples of 64"),
        ("[distil]\nepochs = 1", "needs a tuned teacher"),
        ("format = 3\nnew = 1", "recipe format 3.*upgrade"),
        ('base = "mine.toml"', "its own base"),
        ("[task", "not TOML"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, content, message):
    (path := tmp_path / "mine.toml").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_recipe(str(path))
