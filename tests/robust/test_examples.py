"""The examples, on their public data."""

import re

import numpy as np

from examples import football, survey, video


def test_the_survey_catches_random_answers(public_data, tmp_path, capsys):
    survey.main(public_data / "tables" / "big-five.csv", tmp_path / "picture.png")
    printed = capsys.readouterr().out
    assert printed.startswith("5 components")
    assert float(printed.split()[-1]) > 0.9


def test_football_sets_independent_teams_aside(public_data, tmp_path, capsys):
    tables = public_data / "tables"
    football.main(tables / "football-games.csv", tables / "football-teams.csv", tmp_path / "picture.png")
    assert {"NotreDame", "Navy", "Connecticut"} <= set(re.findall(r"\w+", capsys.readouterr().out))


def test_the_video_finds_a_moving_square(tmp_path, capsys):
    random = np.random.default_rng(0)
    frames = random.uniform(100, 200, (20, 40)) * random.uniform(0.9, 1.1, (36, 1, 1)) + random.normal(
        0, 1, (36, 20, 40)
    )
    for step, frame in enumerate(frames):
        frame[8:12, step : step + 4] = 10
    np.savez(tmp_path / "video.npz", frames=frames.astype(np.uint8))
    video.main(tmp_path / "video.npz", tmp_path / "picture.png")
    assert capsys.readouterr().out.startswith("2.0% of the pixels")
