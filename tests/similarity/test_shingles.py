import random

from cortex.similarity.shingles import Index, shingles


def test_an_index_of_the_repeated_runs_finds_what_a_whole_one_does():
    chance = random.Random(0)
    lines = [" ".join(f"w{chance.randrange(999)}" for _ in range(12)) for _ in range(150)]
    held, asked = (
        [shingles("\n".join(chance.sample(lines, 4))) for _ in range(count)] for count in (80, 30)
    )
    whole, spare = Index(None, held), Index([*asked, *held], held)
    found = [whole.near(text, 0.15) for text in asked]
    assert [spare.near(text, 0.15) for text in asked] == found
    assert sum(map(len, found)) > len(asked)
