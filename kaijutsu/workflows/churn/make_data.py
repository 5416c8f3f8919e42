"""Makes up the customers of a subscription, with one leak planted: `retention_calls` is counted after they leave."""

import csv
import math
import random
from pathlib import Path

CUSTOMERS = 3000

_NOTES = """\
# Customers

One row for each customer who had a subscription on 30 June. All of it is made up. The file was exported on 1 October.

| Column | Meaning |
|---|---|
| customer_id | |
| plan | basic, plus or family |
| tenure_months | Whole months as a customer, on 30 June |
| monthly_fee | June's bill, in dollars. Missing where a partner does the billing |
| autopay | 1 if June's bill was paid automatically |
| logins | In June |
| support_tickets | From April to June |
| retention_calls | Calls from the retention team, to date. It mostly rings those who have given notice |
| churned | 1 if they cancelled between 1 July and 30 September |
"""
_FEES = {"basic": 9, "plus": 19, "family": 29}


def _customer(number: int, chance: random.Random) -> dict[str, object]:
    plan = chance.choice(list(_FEES))
    tenure, logins = 1 + int(chance.expovariate(1 / 20)), int(chance.expovariate(1 / 9))
    tickets, autopay = int(chance.expovariate(1 / 1.3)), chance.random() < 0.6
    risk = 0.4 - 0.04 * tenure - 0.09 * logins + 0.4 * tickets - 0.8 * autopay + 0.4 * (plan == "basic")
    churned = chance.random() < 1 / (1 + math.exp(-risk))
    is_rung = chance.random() < (0.93 if churned else 0.03)
    return {
        "customer_id": f"C{number:05}",
        "plan": plan,
        "tenure_months": tenure,
        "monthly_fee": "" if chance.random() < 0.05 else round(_FEES[plan] * chance.uniform(0.8, 1.2), 2),
        "autopay": int(autopay),
        "logins": logins,
        "support_tickets": tickets,
        "retention_calls": chance.randint(1, 3) if is_rung else 0,
        "churned": int(churned),
    }


def write(folder: Path) -> None:
    """The same files every time."""
    chance = random.Random(7)
    rows = [_customer(number, chance) for number in range(1, CUSTOMERS + 1)]
    folder.mkdir(parents=True)
    (folder / "README.md").write_text(_NOTES)
    with (folder / "customers.csv").open("w", newline="") as file:
        table = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
