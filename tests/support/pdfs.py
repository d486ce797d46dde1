"""Small PDFs, written by hand so that each test decides what stands where."""

FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold"}


def text(x, y, words, size=10, font="plain"):
    """`words` may hold ^raised^ parts."""
    operators = [f"BT 1 0 0 1 {x} {y} Tm"]
    for number, part in enumerate(words.split("^")):
        escaped = part.replace("(", r"\(").replace(")", r"\)")
        raised = number % 2
        operators.append(f"/{font} {size * (0.65 if raised else 1)} Tf {4 * raised} Ts ({escaped}) Tj")
    return " ".join(operators) + " 0 Ts ET\n"


def column(x, top, lines, size=10):
    """A line that starts with # is a heading."""
    return "".join(
        text(x, top - 13 * at, line.lstrip("#"), size, "bold" if line.startswith("#") else "plain")
        for at, line in enumerate(lines)
    )


def pdf(pages, trailer=""):
    fonts = " ".join(f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{base} >>" for name, base in FONTS.items())
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for content in pages:
        layout = f"/MediaBox [0 0 612 792] /Resources << /Font << {fonts} >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {layout} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    body, offsets = "%PDF-1.4\n", []
    for number, one in enumerate(objects, 1):
        offsets.append(len(body))
        body += f"{number} 0 obj\n{one}\nendobj\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n" + "".join(f"{at:010} 00000 n \n" for at in offsets)
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + end).encode("latin-1")


TITLE = "Zorbamine for gout in older adults: a randomised trial"


def article(doi="10.5555/zorb.1"):
    def margins(number):
        return text(60, 760, f"Invented Medicine 12 (2021), doi:{doi}", 8) + text(300, 30, str(number), 8)

    first = text(60, 700, TITLE[:35], 18) + text(60, 680, TITLE[36:], 18) + text(60, 655, "Jo Doe and Al Roe", 11)
    abstract = [
        "#Abstract",
        "We gave zorbamine or placebo to 120 adults with gout, and",
        "counted their attacks for a year.",
    ]
    opening = [
        "#Introduction",
        "Earlier trials found that aspirin prevents",
        "stroke.^1,2^ Gout is common, and few treat-",
        "ments are safe for older adults who have it.",
        "#Methods",
        "Each person was given a daily dose of 12 mg^3^",
        "and 2 x 10^6^ cells, which the nurses at the",
    ]
    right = ["clinic prepared on the day of each visit. We", "followed everyone who had taken at least one"]
    first += column(60, 620, abstract) + column(60, 540, opening) + column(330, 540, right)
    first += text(60, 120, "Correspondence goes to the first author.", 7)
    rows = [("Event", "Zorbamine", "Placebo"), ("Nausea", "9", "2"), ("Rash", "4", "5")]
    second = text(60, 720, "Table 1. Adverse events", 8, "bold")
    for at, row in enumerate(rows):
        second += "".join(text(60 + 90 * place, 705 - 12 * at, cell, 8) for place, cell in enumerate(row))
    rest = [
        "dose until the last week of the second year.",
        "#Results",
        "Aspirin does not prevent stroke in people who",
        "take zorbamine, whatever the dose they take.",
        "#References",
        "1. Poe A. Quelatide cures gout. Inv J. 2001.",
        "2. Moe B. Velorin cures gout too. Inv J. 2002.",
    ]
    return pdf([margins(1) + first, margins(2) + second + column(60, 620, rest)])
