"""Columns that others may know about a person: dates, ages, places and traits."""

import re

import numpy as np
import pandas as pd

from privnb._data._column_names import Vocabulary, words_but_numbers
from privnb._data._roles._lexicon import lexicon, phrase
from privnb._data._roles._profile import Profile

DATE_TEXT = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{2,4})\b.*"
)
POSTAL_CODE = re.compile(r"\d{5}-\d{3,4}|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d")
POSTAL_NAMES = Vocabulary("zip zipcode postal postalcode postcode plz 邮编 邮政编码")
PLACE_NAMES = Vocabulary(
    "city town village county state province region country district borough municipality "
    "neighborhood neighbourhood suburb parish canton prefecture commune locality location place "
    "countries stateabb statename birthplace hometown residence nation tract fips geoid msa "
    "smsa puma lsoa msoa ciudad municipio provincia pais cidade ville pays stadt wohnort "
    "bundesland gemeinde 城市 省份 地区 区县 籍贯 国家 出生地 居住地"
)
_NAMED = {
    "named like an age or birth date": Vocabulary(
        "age ages aged agegroup agegrp agegp ageband agerange mage fage agecat ageyears ageyrs "
        "birth birthdate birthday birthyear dateofbirth birthdt brthdtc bdate bday byear dob "
        "yob born yrborn yearborn edad idade alter eta leeftijd geburt* nacimiento nascimento "
        "naissance 年龄 年齡 出生 生日 生年"
    ),
    "named like a postal code": POSTAL_NAMES,
    "named like a coordinate": Vocabulary(
        "lat latitude lon lng longitude coordinates coords geohash gps easting northing 经度 纬度"
    ),
    "named like a date": Vocabulary(
        "date dates datetime timestamp dod deathdate admitdate startdate enddate hiredate "
        "admittime dischtime fecha datum 日期"
    ),
    "named like a place": PLACE_NAMES,
    "a trait that others may know": Vocabulary(
        "sex gender male female race racial ethnic* hispanic hisp nationality citizen* language "
        "marital maritl married marstat job jobtitle occupation* occ profession employer "
        "workplace workclass employment industry educ* edu degree qualification employed afam "
        "lang school university height weight children kids siblings hhsize householdsize "
        "familysize famsize veteran sexo sexe geschlecht genero raza beruf ocupacion profesion "
        "profissao estadocivil familienstand nacionalidad 性别 性別 民族 职业 職業 学历 婚姻 "
        "国籍 身高 体重 工作单位"
    ),
}
# "job_satisfaction" and "state_anxiety" are outcomes, and a sampling weight is nobody's weight.
_OUTCOMES = Vocabulary(
    "score satisfaction anxiety stress rating rate cost price spend spending expenditure mpg gain "
    "birthweight loss change sample sampling survey"
)
_CALENDAR = Vocabulary("year yr month quarter week day 年份")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_OTHER_DATE = re.compile(
    rf"(?i)(?:\w+,? )?{_MONTH}\.?[ -](?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}}\b.*"
    rf"|\d\d?(?:st|nd|rd|th)? ?{_MONTH},? ?\d{{2,4}}\b.*|\d{{4}}-\d\d-\d\dT.*|\d{{4}}年\d\d?月.*"
    rf"|\d{{4}}[ -]{_MONTH}|(?:19|20)\d\d [QW]\d\d?"
    r"|(?:19|20)\d\d(?:[-/](?:0[1-9]|1[0-2])|-?[QW]\d\d?|(?:0[1-9]|1[0-2])[0-3]\d)"
)
_COORDINATES = re.compile(r"(?i)(?:point ?)?[(\[]?-?\d{1,3}\.\d{3,}[,; ] ?-?\d{1,3}\.\d{3,}[)\]]?")
_TRAIT_VALUES = [
    frozenset(values.split())
    for values in (
        "m f male female man woman men women boy girl masculino femenino homme femme 男 女 男性 "
        "女性",
        "white black asian hispanic latino caucasian african native indian pacific 汉族 回族 满族",
        "married single divorced widowed separated unmarried cohabiting 已婚 未婚 离异 丧偶",
        "bachelor bachelors master masters doctorate phd college school graduate 本科 硕士 博士 "
        "高中",
        "employed unemployed retired student homemaker teacher nurse engineer clerk driver farmer "
        "lawyer doctor manager cook sales technician 教师 工人 农民 医生 学生 退休",
    )
]


def is_date(text: str) -> bool:
    return bool(DATE_TEXT.fullmatch(text) or _OTHER_DATE.fullmatch(text))


def _numbers_are_dates(profile: Profile) -> bool:
    """Years under a name that says so, or days written as 19800517."""
    numbers = profile.numbers
    if not len(numbers) or not profile.is_whole:
        return False
    if ((numbers >= 1900) & (numbers <= 2100)).mean() > 0.9:
        return profile.name in _CALENDAR or (numbers.max() <= 2030 and np.ptp(numbers) >= 20)
    month, day = numbers // 100 % 100, numbers % 100
    within = (numbers > 1900e4) & (numbers < 2100e4) & (month >= 1) & (month <= 12)
    return bool((within & (day >= 1) & (day <= 31)).mean() > 0.95)


def _by_values(profile: Profile) -> str | None:
    dtype = profile.column.dtype
    if dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype) or _numbers_are_dates(profile):
        return "holds dates"
    if not profile.is_text:
        return None
    if profile.mostly(is_date):
        return "holds dates"
    five_digits = profile.mostly(re.compile(r"\d{5}").fullmatch, 0.95)
    padded = five_digits and any(text.startswith("0") for text in profile.texts)
    if padded or profile.mostly(POSTAL_CODE.fullmatch):
        return "looks like postal codes"
    return "looks like coordinates" if profile.mostly(_COORDINATES.fullmatch) else None


def _by_words(profile: Profile) -> str | None:
    if not profile.is_text:
        return None
    phrases = [phrase(text[:100]) for text in profile.texts]
    for values in _TRAIT_VALUES:
        found = [values.intersection(each.split()[:3]) for each in phrases if len(each) < 40]
        if len(set().union(*found)) >= 2 and sum(map(bool, found)) >= 0.5 * len(phrases):
            return "holds a trait that others may know"
    if len(phrases) > 1 and max(map(len, phrases)) > 3:
        if sum(each in lexicon().places for each in phrases) >= 0.5 * len(phrases):
            return "holds places"
        if sum(each in lexicon().jobs for each in phrases) >= 0.5 * len(phrases):
            return "holds a trait that others may know"
    return None


def are_coordinates(first: Profile, second: Profile) -> bool:
    """Whether two columns are finely measured points of one small area of the globe."""
    pair = first.numbers, second.numbers
    if min(map(len, pair)) < 10 or any(np.mean(each == each.round(3)) > 0.5 for each in pair):
        return False
    middles, spreads = np.abs([each.mean() for each in pair]), [each.std() for each in pair]
    on_land = any(10 < middle < 70 for middle in middles) and middles.max() < 180
    return bool(on_land and max(spreads) < min(1, 5 * min(spreads)))


def known_to_others(profile: Profile, *, sensitive: bool) -> str | None:
    """Why others may know this column, if it looks so.

    In a name that is also ``sensitive``, the last word decides: ``diagnosis_age`` is an age, and
    ``sex_partners`` is no trait.
    """
    if reason := _by_values(profile):
        return reason
    name = profile.name
    found = words_but_numbers(name)
    if sensitive and found and found[0] not in ("age", "date"):
        name = "" if found[-1] == "sex" else found[-1]
    if profile.name not in _OUTCOMES:
        for reason, vocabulary in _NAMED.items():
            if name in vocabulary:
                return reason
    is_month = found[-1:] == ["month"] and "per" not in found
    if is_month and not sensitive and 1 < profile.distinct <= 12:
        return "named like a date"
    return None if sensitive else _by_words(profile)
