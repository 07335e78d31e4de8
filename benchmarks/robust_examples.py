"""What the examples of robust PCA print on their public data. Their pictures in the manual are redrawn."""

from benchmarks.data import public
from benchmarks.settings import picture
from examples import football, survey

if __name__ == "__main__":
    answers, games, teams = (public(f"tables/{name}.csv") for name in ("big-five", "football-games", "football-teams"))
    print("The survey:\n\n```text")
    survey.main(answers, picture("pca-survey.png"))
    print("```\n\nFootball:\n\n```text")
    football.main(games, teams, picture("pca-football.png"))
    print("```")
