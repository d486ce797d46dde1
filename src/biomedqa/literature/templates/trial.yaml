version: 1
columns:
  - {name: Study design, question: study_design, kind: text}
  - {name: Population, question: population, kind: text}
  - {name: Condition, question: condition, kind: text}
  - {name: Age, question: age, kind: text}
  - {name: Country, question: country, kind: text}
  - {name: Sample size, question: sample_size, kind: number}
  - {name: Arms, question: arms, kind: list}
  - {name: Intervention, question: intervention, kind: text}
  - {name: Intervention size, question: intervention_size, kind: number}
  - {name: Dose, question: dose, kind: list}
  - {name: Frequency, question: frequency, kind: text}
  - {name: Duration, question: duration, kind: text}
  - {name: Comparator, question: comparator, kind: text}
  - {name: Comparator size, question: comparator_size, kind: number}
  - {name: Outcomes, question: outcomes, kind: list}
  - {name: Adverse events, question: adverse_events, kind: list}
  - {name: Main finding, question: main_finding, kind: text}
