QI = ["age", "sex", "postal_code"]


def by_decade(patients):
    low = patients["age"] // 10 * 10
    return patients.assign(age=[f"[{each}, {each + 9}]" for each in low], postal_code="*")
