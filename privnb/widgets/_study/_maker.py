"""From the explorer's settings to a study, a release and their line of code."""

import os
from typing import Any

from privnb._reporting._notices import collected_notices
from privnb.study import Study, StudyRelease
from privnb.widgets._study._corrections import Corrections
from privnb.widgets._study._secret import SecretKey
from privnb.widgets._variable import CallerName, keywords_code


class Maker:
    """Keeps the last study and the last release, so that only what has changed is made again."""

    def __init__(self, corrections: Corrections, key: SecretKey, study: Study | None) -> None:
        self._corrections, self._key = corrections, key
        self._given = study
        self._as_given = repr(corrections.for_study())
        self._name = CallerName(study, "your_study")
        if study is None:
            self._name = CallerName(corrections.source.given, "your_tables")
        self._study = self._as_given, study
        self._release: tuple[Any, StudyRelease | None] = None, None

    def study(self) -> Study:
        arguments = self._corrections.for_study()
        settings, study = self._study
        if study is None or settings != repr(arguments):
            with collected_notices():  # its audit carries them
                study = Study(self._corrections.source, **arguments)
            self._study = repr(arguments), study
        return study

    def _options(self, previous: str) -> dict[str, Any]:
        return self._corrections.for_release() | ({"previous": previous} if previous else {})

    def release(self, k: int, previous: str) -> StudyRelease:
        study, options = self.study(), self._options(previous)
        secret = self._key.read(continues=bool(previous))
        wanted, (settings, release) = (study, k, secret, options), self._release
        if release is None or settings != wanted:
            self._release = None, None
            with collected_notices():  # it carries them
                release = study.anonymize(k, secret, **options)
            self._release = wanted, release
        return release

    def study_code(self) -> str:
        arguments, given = self._corrections.for_study(), self._corrections.source.given
        if isinstance(given, str | os.PathLike):
            tables = repr(os.fspath(given))
        elif self._given is None:
            tables = str(self._name)
        elif repr(arguments) == self._as_given:
            return str(self._name)
        else:
            tables = f"{self._name}.source"
        return f"privnb.Study({tables}{keywords_code(arguments)})"

    def code(self, k: int, previous: str) -> str:
        options = keywords_code(self._options(previous))
        return f"release = {self.study_code()}.anonymize({k}, {self._key.code()}{options})"
