"""Label column inference, on generated tables with the schemas of well-known datasets."""

import csv

import numpy as np
import pandas as pd
import pytest

from knn_gui.core.datasets.dataset import Task
from knn_gui.io.loader import open_dataset
from knn_gui.io.tables.options import ColumnRole, TableError
from knn_gui.io.tables.queries import read_test_table

ROW_COUNT = 120


def generate_frame(schema):
    """Return a random DataFrame with a column for each `name=type` token of `schema`.

    Types: wN (N distinct words), nN (N distinct integers), id (sequential integers), text (unique
    strings) and date. A name without a type gives floats. "~" in a name becomes a space.
    """
    rng = np.random.default_rng(0)
    columns = {}
    for index, token in enumerate(schema.split()):
        name, _, column_type = token.partition("=")
        codes = rng.permutation(ROW_COUNT) % int(
            column_type[1:] if column_type[1:].isdigit() else ROW_COUNT
        )
        columns[name.replace("~", " ")] = {
            "": rng.random(ROW_COUNT).round(4),
            "w": [f"{chr(97 + index)}word{chr(97 + code % 26)}{code // 26}" for code in codes],
            "n": codes,
            "i": np.arange(1, ROW_COUNT + 1),
            "t": [f"T-{code}x" for code in codes],
            "d": [f"2024-05-{code % 28 + 1:02}" for code in codes],
        }[column_type[:1]]
    return pd.DataFrame(columns)


# "*" marks the expected label column, and "-" an expected ignored column.
UNAMBIGUOUS_SCHEMAS = {
    "titanic": "-PassengerId=id *Survived=n2 Pclass=n3 -Name=text Sex=w2 Age SibSp=n6 "
    "-Ticket=text Fare Embarked=w3",
    "network ads": "-User~ID=text Gender=w2 Age=n40 EstimatedSalary *Purchased=n2",
    "penguins": "*species=w3 island=w3 bill_length_mm sex=w2 year=n3",
    "mushrooms": "*class=w2 cap-shape=w6 odor=w9 veil-type=w1 ring-type=w5 habitat=w7",
    "car": "buying=w4 maint=w4 doors=w4 safety=w3 *acceptability=w3",
    "adult": "age=n50 workclass=w7 marital-status=w6 sex=w2 native-country=w9 *income=w2",
    "weather": "-Date=date Location=w9 MinTemp WindDir9am=w16 RainToday=w2 *RainTomorrow=w2",
    "telco": "-customerID=text gender=w2 SeniorCitizen=n2 Contract=w3 TotalCharges *Churn=w2",
    "bank churn": "-RowNumber=id Geography=w3 Gender=w2 Balance IsActiveMember=n2 *Exited=n2",
    "diabetes": "Pregnancies=n15 Glucose DiabetesPedigreeFunction Age=n50 *Outcome=n2",
    "loan": "-Loan_ID=text Gender=w2 Married=w2 Credit_History=n2 Area=w3 *Loan_Status=w2",
    "drugs": "Age=n50 Sex=w2 BP=w3 Cholesterol=w2 Na_to_K *Drug=w5",
    "bank marketing": "age=n50 job=w9 default=w2 housing=w2 poutcome=w4 *y=w2",
    "admissions": "*admit=n2 gre gpa rank=n4",
    "default": "*default=w2 student=w2 balance income",
    "attrition": "Age=n40 *Attrition=w2 Department=w3 -EmployeeNumber=id YearsAtCompany=n15",
    "stroke": "-id=id gender=w2 heart_disease=n2 work_type=w5 smoking_status=w4 *stroke=n2",
    "wine": "type=w2 acidity alcohol *quality=n7",
    "glass": "RI Na Mg *Type=n6",
    "crops": "N P K rainfall *label=w22",
    "parkinsons": "-name=text jitter *status=n2 RPDE PPE",
    "t-shirts": "Height Weight *Size=w2",
    "heights": "*Gender=w2 Height Weight",
    "phones": "battery_power blue=n2 n_cores=n8 wifi=n2 *price_range=n4",
    "tennis": "-Day=text Outlook=w3 Wind=w2 *PlayTennis=w2",
    "computers": "age=w3 income=w3 credit_rating=w2 *buys_computer=w2",
    "hearts": "Age=n40 Sex=w2 ChestPainType=w4 ST_Slope=w3 *HeartDisease=n2",
    "houses": "-address=text rooms=n5 area *price",
    "startups": "spend State=w3 *Profit",
    "no classes": "a b *c",
    "letters": "*letter=w26 xbox=n16 ybox=n16 width=n16",
    "chinese": "性别=w2 年龄=n30 城市=w4 *是否购买=n2",
}
AMBIGUOUS_SCHEMAS = {
    "passenger class": ("Class=w3 Sex=w2 Age=w2 Survived=w2", ["Class", "Survived"]),
    "seaborn titanic": ("survived=n2 sex=w2 class=w3 fare alone=w2", ["survived", "class"]),
    "one text column": ("side=w2 width sprouted=n2", ["side", "sprouted"]),
    "first or last column": ("party=w2 soil=w3 width side=w4", ["party", "side"]),
    "label in the middle": ("age default=w2 job=w4 phone=w2", ["default", "phone"]),
    "many integer values": ("sex=w3 length rings=n28", ["sex", "rings"]),
    "attribute last": ("width wet=n2 depth region=w4", ["wet", "region"]),
    "coded income": ("job=w4 age income=n2", ["job", "income"]),
    "flags": ("Income Loan=n2 Online=n2 CreditCard=n2", ["Loan", "Online", "CreditCard"]),
    "leavers": ("hours left=n2 team=w9 salary=w3", ["left", "salary"]),
    "insurance": ("age sex=w2 smoker=w2 charges", ["smoker", "charges"]),
}


@pytest.mark.parametrize("name", UNAMBIGUOUS_SCHEMAS)
def test_unambiguous_label_is_inferred(load_table, name):
    tokens = UNAMBIGUOUS_SCHEMAS[name].split()
    text = generate_frame(" ".join(token.lstrip("*-") for token in tokens)).to_csv(index=False)
    roles = load_table(text).preview.roles
    marks = [{ColumnRole.LABEL: "*", ColumnRole.IGNORED: "-"}.get(role, "") for role in roles]
    assert marks == [token[0] * (token[0] in "*-") for token in tokens]


@pytest.mark.parametrize("name", AMBIGUOUS_SCHEMAS)
def test_ambiguous_label_raises_with_candidates(load_table, name):
    schema, candidates = AMBIGUOUS_SCHEMAS[name]
    text = generate_frame(schema).to_csv(index=False)
    with pytest.raises(TableError, match=".*".join(candidates)) as exc_info:
        load_table(text)
    preview = exc_info.value.preview
    assert [preview.names[index] for index in preview.label_candidates] == candidates
    assert load_table(text, label=candidates[0]).dataset.label_name == candidates[0]


def test_headerless_label_is_dissimilar_outer_column(load_table):
    votes = generate_frame("party=w2 a=n3 b=n3 c=n3").replace({0: "y", 1: "n", 2: "?"})
    for frame, label in ((votes, "Column 1"), (votes.iloc[:, ::-1], "Column 4")):
        assert load_table(frame.to_csv(index=False, header=False)).dataset.label_name == label


def test_hundreds_of_text_classes_are_accepted(load_table):
    rows = (f"{row / 7:.3f},{row % 13 / 4},kind {row % 400}" for row in range(1200))
    assert len(load_table("\n".join(rows)).dataset.classes) == 400


def test_label_code_and_subtype_columns_are_ignored(load_table):
    fruit = generate_frame("fruit_label=n4 mass half=n2")
    fruit.insert(1, "fruit_name", np.array(["fig", "plum", "pear", "lime"])[fruit.fruit_label])
    fruit.insert(2, "fruit_subtype", fruit.fruit_name + fruit.pop("half").map({0: "_a", 1: "_b"}))
    dataset = load_table(fruit.to_csv(index=False, sep="\t")).dataset
    assert dataset.label_name == "fruit_name"
    assert [column.name for column in dataset.columns] == ["mass"]


@pytest.mark.parametrize("header", [True, False])
def test_one_hot_columns_merge_into_label(load_table, write_file, header):
    frame = generate_frame("a b kind=w3")
    text = pd.get_dummies(frame, dtype=int).to_csv(index=False, header=header)
    dataset = load_table(text).dataset
    for actual in (dataset, read_test_table(write_file(text), dataset).dataset):
        assert np.array_equal(actual.y, frame.kind.factorize(sort=True)[0])
        assert np.array_equal(actual.X, frame[["a", "b"]])


def test_one_hot_features_are_not_inferred_as_label(load_table):
    frame = pd.get_dummies(generate_frame("a sprouted=n2 soil=w3"))
    with pytest.raises(TableError, match="“sprouted”"):
        load_table(frame.to_csv(index=False))


def test_published_table_labels_are_inferred_or_ambiguous(external_data_directory):
    directory = external_data_directory / "tables"
    renamed = {"weather.numeric.arff": "play", "uci-semeion.data": "Column 257 – Column 266"}
    ambiguous_files = []
    for row in csv.DictReader(
        (directory / "expected.tsv").read_text("utf-8").splitlines(), delimiter="\t"
    ):
        label = renamed.get(row["file"], row["label"])
        try:
            loaded = open_dataset(directory / row["file"])
        except TableError as error:
            assert label in [error.preview.names[index] for index in error.preview.label_candidates]
            ambiguous_files.append(row["file"])
            continue
        assert loaded.dataset.task is Task.CLASSIFICATION
        columns = zip(loaded.preview.names, loaded.preview.roles, strict=True)
        ignored = "".join(name for name, role in columns if role is ColumnRole.IGNORED)
        expected = row["ignore"].replace("Unnamed: 0", "Column 1")
        assert (row["file"], loaded.dataset.label_name, ignored) == (row["file"], label, expected)
    assert ambiguous_files == ["abalone.csv"]
