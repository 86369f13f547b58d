import pytest

from autograder.staff.markers import find_blocks
from autograder.staff.starter import unsolved
from infrastructure.errors import CourseError

GOOD = '''from infrastructure.exercises import exercise

@exercise("hw9.double")
def double(x):
    """Double it. Text such as # BEGIN SOLUTION is no marker."""
    given = 2
    # BEGIN SOLUTION
    secret = given * x  # A secret comment.
    return secret
    # END SOLUTION
'''


def test_only_the_block_is_replaced():
    starter = unsolved(GOOD, "file.py")
    assert "secret" not in starter.lower()
    assert "import Unsolved, exercise" in starter
    assert starter.endswith(
        'given = 2\n    # BEGIN SOLUTION\n    raise Unsolved("hw9.double")\n    # END SOLUTION\n'
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"    # END SOLUTION\n": ""}, "7: unpaired"),
        ({"    # BEGIN SOLUTION\n": ""}, "9: unpaired"),
        ({"    return": "    # BEGIN SOLUTION\n    return"}, "9: nested"),
        *(
            ({"# END SOLUTION": typo}, "10: misspelt")
            for typo in ("# END SOLUTON", "#END SOLUTION", "# end solution", "### END_SOLUTION")
        ),
        ({"    # BEGIN SOLUTION": "    # START SOLUTION"}, "7: misspelt"),
        ({"2\n    # BEGIN": "2  # BEGIN"}, "6: misspelt"),
        (
            {"    # BEGIN SOLUTION\n": "    # answer\n", "# END SOLUTION": "# done"},
            "4: an exercise needs one",
        ),
        (
            {"    return secret\n    # END SOLUTION": "    # END SOLUTION\n    return secret"},
            "9: a solution block must end",
        ),
        ({"    # END SOLUTION": "other = 1\n# END SOLUTION"}, "11: a solution block must end"),
        ({'@exercise("hw9.double")': ""}, "7: this solution block is in no"),
        ({'"hw9.double"': "NAME"}, "3: @exercise takes"),
        ({"return secret": "return secret)"}, "9: "),
    ],
)
def test_a_doubtful_file_is_refused_with_its_line(changes, message):
    source = GOOD
    for old, new in changes.items():
        source = source.replace(old, new)
    with pytest.raises(CourseError, match=f"^file.py:{message}"):
        find_blocks(source, "file.py")
