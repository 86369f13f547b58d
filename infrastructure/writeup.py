"""The written questions of a handout, and the file in which a student answers them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

FILE = "writeup.md"
REPORT = "report.html"
QUESTION = re.compile(r"^\*\*(Q\d+)\.\*\*\s*(.*?)(?=\n\s*\n|\Z)", re.MULTILINE | re.DOTALL)
HEADING = re.compile(
    r"^[^\S\n]{0,3}#+[^\S\n]*\**(?:Q|Question)[^\S\n]*(\d+)\b[.:*]*", re.MULTILINE | re.IGNORECASE
)
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


@dataclass(frozen=True)
class Question:
    text: str

    @property
    def is_optional(self) -> bool:
        return self.text.startswith("(Extension")


def questions_in(handout: str) -> dict[str, Question]:
    return {name: Question(text.strip()) for name, text in QUESTION.findall(handout)}


def blank_writeup(homework: int, questions: Mapping[str, Question]) -> str:
    """A heading for each question, with the question in a comment."""
    sections = (f"## {name}\n\n<!-- {question.text} -->\n\n" for name, question in questions.items())
    return (
        f"# Homework {homework}: written answers\n\n"
        "<!-- Answer under each heading, in Markdown. $x^2$ gives mathematics, and ![](runs/my_plot.png) a picture.\n"
        f"`run_hw{homework}.py --report` puts your answers beside your plots. -->\n\n" + "\n".join(sections)
    )


def sections_of(writeup: str) -> list[tuple[str, str]]:
    """The whole text, cut before each question's heading. What precedes the first has the name ''."""
    headings = list(HEADING.finditer(writeup))
    names = ["", *(f"Q{int(heading[1])}" for heading in headings)]
    cuts = [0, *(heading.start() for heading in headings), len(writeup)]
    return [(name, writeup[start:end]) for name, start, end in zip(names, cuts, cuts[1:], strict=False)]


def answers_in(writeup: str) -> dict[str, str]:
    """The questions that have an answer, each with its text. Under '' is anything before the first, such as a name."""
    answers: dict[str, str] = {}
    for name, section in sections_of(COMMENT.sub("", writeup)):
        text = (
            HEADING.sub("", section, count=1) if name else re.sub(r"\A\s*#\sHomework.*", "", section)
        ).strip()
        if text:
            answers[name] = f"{answers.get(name, '')}\n\n{text}".strip()
    return answers
