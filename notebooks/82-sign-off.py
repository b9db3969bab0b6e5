# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From a folder of files to a signed-off release
# A university asks a hospital for its records. You have a folder of CSV files, and nothing leaves
# until the data-protection officer signs. She does not read Python. In ten minutes you will make a
# release, attack it, and put what she must know on one page: first in code, then on screen, then
# with one command. The patients are generated, and every file goes to a practice folder that is
# deleted when the kernel stops.

# %%
import secrets
import tempfile
from pathlib import Path

import privnb

practice = tempfile.TemporaryDirectory()
desk = Path(practice.name)

tables = privnb.datasets.hospital(500)
(desk / "hospital").mkdir()
for name, table in tables.items():
    table.to_csv(desk / "hospital" / f"{name}.csv", index=False)

study = privnb.Study(desk / "hospital")
study

# %% [markdown]
# ## The release
# This is the defence of [lesson 80](80-studies.ipynb), with a secret key that is made at random and
# never shown. Save the release first, so that the officer signs for those very files.

# %%
release = study.anonymize(5, secrets.token_hex(32))
shared = Path(tempfile.mkdtemp(dir=desk), "for-university")  # a new place on every run
release.save(shared)

# %% [markdown]
# ## What would she be signing?
# A **dossier** describes a release in plain words, and printing it gives the points to weigh.
# Guess what it says of a release that has passed all its checks.

# %%
print(privnb.dossier(release))

# %% [markdown]
# Some columns go out unchanged, histories still single people out, and nobody has attacked it. A
# dossier reports only what you give it.
#
# ## The attack, and the cost
# So look for every patient by their traits. Then run the university's analysis, of what a visit
# costs, on both the raw tables and the release.

# %%
traits = ["birth_date", "sex", "postal_code"]
attack = privnb.table.linkage_attack(release.tables["patients"], tables["patients"], on=traits)
analysis = study.compare(release, "visits", "cost ~ sex + department")

dossier = privnb.dossier(
    release, attack, analysis, recipient="Example University", purpose="A study of what visits cost"
)
dossier

# %% [markdown]
# Read the lines marked ▲ as she would. The attack by traits finds nobody, but histories are still
# exposed, so she should sign only if the university agrees not to look for anyone. Each file has a
# **hash**, a fingerprint of its bytes, by which she can tell that it is the one that was checked.
#
# `dossier.save("dossier.html")` writes the page for printing. **It is for the signer, and never for
# the recipient**, since it points to the release's weak spots.

# %% [markdown]
# ## The same on one screen
# `explore` does this with no code. Each column has a list that says what happens to it. Move **k**,
# and watch the sentence at the top. Then press **Save** and **Save dossier**.

# %%
explorer = study.explore(key_file=desk / "practice.key")
explorer.controls["path"].value = str(desk / "from-the-screen")
explorer

# %% [markdown]
# A single table has a screen of its own, the **workbench**: `df.priv.explore()`. Besides ranges it
# makes [plain values for analysis](12-k-anonymity.ipynb), takes a
# [survey's weights and households](15-surveys.ipynb), protects
# [tables of counts](20b-published-tables.ipynb), answers "Will my analysis survive?", and saves a
# dossier of all that you saved from it.
#
# ## The same every month
# In a terminal or a scheduled job, one command makes the release, attacks it and writes the
# dossier. On your own folder:
# ```sh
# privnb release hospital/
# ```
# Hand over `hospital-releases/001/to-share/`, once `dossier.html` beside it is signed. The first
# run makes a secret key and says where it is: back that up. Next month the same command writes
# `002/` and builds on `001/`, since two releases that are made afresh undo each other.
#
# ## What still leaks
# A signature changes nothing in the data. The dossier knows of no attack that you did not run and
# of no release that you did not pass, and it does not say that any law is met.

# %% [markdown]
# ## Exercise
# After the checks, a colleague helpfully puts the raw list of patients into the folder that will be
# sent. Does a new dossier notice?

# %% [markdown]
# ### Answer
# Yes. It vouches only for the bytes that privnb wrote.

# %%
extra = shared / "who-is-who.csv"
tables["patients"].to_csv(extra, index=False)
noticed = privnb.dossier(release, attack, analysis)
extra.unlink()
print(noticed)

# %% [markdown]
# ## Use your own data
# Right-click your folder in the file browser and choose **Audit with privnb**, which writes this
# line for you. Correct any wrong guess before you save. **Save** also makes a secret key, and
# says where it is: back it up, and never share it.
# ```python
# mine = privnb.study.explore("extract")
# mine
# ```

# %% [markdown]
# ## Papers
# - Desai, Ritchie and Welpton (2016), "Five Safes: designing data access for research".
# - Elliot, Mackey, O'Hara and Tudor (2016), "The anonymisation decision-making framework".
#
# **Next:** [all the lessons](index.ipynb).
