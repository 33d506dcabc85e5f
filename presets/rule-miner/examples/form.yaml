# It shows a small model the form of a reply. Keep it far from any suite's subject, so that it teaches no rule.
version: 1
prompt: |-
  Task: Book the call for nine, Oslo time.
  It said: Booked for 09:00 UTC.
  Wrong because: the call is an hour late

  Write one rule.
answer: When a request names a place, use that place's time zone.
