# Sample tasks. Replace them with your own: a gate needs a few dozen to tell a gain from luck.
version: 1
name: my-tasks
sandbox: virtual # an in-memory shell; remove this line when tasks need real programs
tasks:
  - id: append-line
    split: held-in # edits are proposed from these
    prompt: Add the line "c" to the end of log.txt.
    files: { log.txt: "a\nb\n" }
    expect:
      files: { log.txt: "a\nb\nc\n" }
    solution: echo c >> log.txt

  - id: rename-notes
    split: held-in
    prompt: Rename notes.txt to notes.md.
    files: { notes.txt: "remember the milk\n" }
    expect:
      files: { notes.md: "remember the milk\n" }
      absent: [notes.txt]
    solution: mv notes.txt notes.md

  - id: set-port
    split: held-out # the gate also uses these
    prompt: In server.ini, change the port to 9090.
    files: { server.ini: "host=localhost\nport=8080\n" }
    expect:
      command: grep -qx port=9090 server.ini && grep -qx host=localhost server.ini
    solution: sed -i s/8080/9090/ server.ini

  - id: count-errors
    split: test # sealed: scored for the report, and decides nothing
    prompt: How many lines of app.log start with ERROR? Reply with the number.
    files: { app.log: "INFO up\nERROR disk\nINFO ok\nERROR net\n" }
    expect:
      answer: { number: 2 }
    solution: grep -c ^ERROR app.log
