"""The files that the sample repository starts with."""

CART = """\
from shop.rates import RATE

CURRENCIES = ("EUR", "USD", "GBP")
DEFAULT_REGIONS = ("eu",)
SEEN = []


def total(items, rate=RATE, digits=2):
    subtotal = sum(item.price * item.count for item in items)
    return round(subtotal * rate, digits)


def shipping(weight, zone, express=False):
    base, step = (4, 2) if zone == "home" else (9, 3)
    return max(base, base + step * weight, 20 if express else 0)


def label(name, street, city):
    return format_address(name, street, city, country='NL')


def coupon(code, percent, expires):
    return {"code": code.upper(), "percent": min(percent, 50), "expires": expires}


def refund(order, amount, reason):
    entry = ledger_entry(order.customer, -amount, reason)
    order.history.append((entry, reason, amount))
    return entry


def gift_wrap(parcel, paper, ribbon):
    return parcel.wrapped(paper, ribbon, surcharge=3)


class Basket:
    def add(self, item, count=1):
        SEEN.append(item)
        print("added", item, count)
        self.lines.append((item, count))
"""

STOCK = """\
pub fn reserve(shelf: &mut Shelf, item: Item, count: u32) -> (u32, bool) {
    let taken = shelf.take(item, count, Priority::Normal);
    (taken, taken == count)
}

pub fn restock(
    shelf: &mut Shelf,
    items: &[(Item, u32)],
) -> (usize,) {
    shelf.fill(items, [1, -2, 3]);
    (items.len(),)
}

pub fn audit(shelf: &Shelf, day: u32) -> Report {
    Report { missing: shelf.missing(day, 7), day }
}
"""

CHECKOUT = """\
import { post, retry } from './http';

export function pay(order: Order, card: Card) {
  return post('/pay', { order, card, attempts: [1, 2, 4] });
}

export function cancel(order: Order, reason: string) {
  return retry(() => post('/cancel', { order, reason }), 3);
}
"""

FILES = {
    "AGENTS.md": "# Rules\n\n- Always keep amounts in cents, never in floats.\n",
    "README.md": "# Shop\n\n## Prices\n\nTotals, taxes and refunds are in `shop/cart.py`.\n\n## Stock\n\nSee there.\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["flask", "requests"]\n',
    "migrations/001.sql": "CREATE TABLE orders (id INTEGER, total INTEGER);\n",
    "shop/cart.py": CART,
    "shop/feed.py": "import json\n\nfrom shop.cart import total\n\n\ndef parse(text):\n    return text.split()\n",
    "shop/legacy.py": "def fax(order, number):\n    return dial(number, order.pages, retries=9)\n",
    "shop/mail.py": "def send(to, subject, body):\n    return smtp(to, subject, body, timeout=30)\n",
    "shop/rates.py": "from shop import cart\n\nRATE = 10\n",
    "shop/receipt.py": "def heading(order):\n    return order.number\n\n\ndef footer(order):\n    return order.day\n",
    "src/stock.rs": STOCK,
    "tests/test_rates.py": "from shop.rates import RATE\n\n\ndef test_rate():\n    assert RATE == 10\n",
    "web/checkout.ts": CHECKOUT,
}

# Each language has its own rules for tokens, and so its own way to change a fingerprint.
PORTS = {
    "ports/fee.c": "int fee(int a, int b) { int t[] = {1, -2,}; return max(a, b) + t[0]; }\n",
    "ports/fee.cpp": "std::pair<int, int> fee(int a, int b) { return {a, -b}; }\n",
    "ports/fee.cs": "class Fee { (int, int) Of(int a, int b) => (a, Math.Max(a, b)); }\n",
    "ports/fee.csv": "zone,base,step\nhome,,2\n",
    "ports/fee.dart": "int fee(int a, int b,) => max(a, b,);\n",
    "ports/fee.go": "package ports\n\nfunc Fee(a, b int) (int, error) { return max(a, b), nil }\n",
    "ports/fee.java": "class Fee { int of(int a, int b) { return Math.max(a, b); } }\n",
    "ports/fee.js": "export const fee = (a, b) => [a, , b, 'flat',];\n",
    "ports/fee.json": '{"zones": ["home", "abroad"], "base": 4}\n',
    "ports/fee.kt": "fun fee(a: Int, b: Int,) = Pair(a, maxOf(a, b))\n",
    "ports/fee.php": "<?php\nfunction fee($a, $b) { return [$a, max($a, $b),]; }\n",
    "ports/fee.rb": "def fee(a, b)\n  return a, [a, b].max\nend\n",
    "ports/fee.sh": "fee() { cut -d, -f1,2 fees.{csv,txt}; }\n",
    "ports/fee.sql": "CREATE VIEW fee AS SELECT zone, base, max(step, 1) FROM fees;\n",
    "ports/fee.swift": "func fee(a: Int, b: Int) -> (Int, Int) { return (a, max(a, b)) }\n",
    "ports/fee.toml": 'zones = ["home", "abroad",]\n',
    "ports/fee.tsx": "export const Fee = ({ a, b }: Props) => <b>{max(a, b)}, flat</b>;\n",
    "ports/fee.yaml": "zones: [home, 'abroad']\n",
}
