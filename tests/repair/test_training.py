"""The repair model can be refitted from a folder of pages."""

import json

import pytest

from training.__main__ import main


@pytest.mark.slow
def test_a_refit_learns_that_a_field_keeps_its_values(tmp_path, capsys):
    for site, (label, unit) in enumerate([("Weight", "g"), ("Height", "cm")]):
        folder = tmp_path / "details" / f"shop{site}"
        folder.mkdir(parents=True)
        truth = {}
        for number, name in enumerate(["Mug", "Tea pot", "Big dish", "Bowl"]):
            price, size = f"${3 * number + 4}.50", f"{70 * number + 15} {unit}"
            page = f'<h1>{name}</h1><p class="price">{price}</p><p><b>{label}:</b> <i>{size}</i></p>'
            (folder / f"{number}.html").write_text(page)
            truth[f"{number}.html"] = {"name": [name], "price": [price], "size": [size]}
        (folder / "truth.json").write_text(json.dumps(truth))
    main(["repair", str(tmp_path), "--output", str(tmp_path)])
    weights = json.loads((tmp_path / "repair.json").read_text())["weights"]
    assert weights["same_values"] + weights["near_values"] > 0 >= weights["was_elsewhere"]
    assert "of 2 sites, with whole sites left out" in capsys.readouterr().out
