# File tasks, checked on the final bytes, so that any harness can attempt them.
# Each can be done from the prompt alone by one short shell line, or with plain file tools.
# Splits share no wording, file names or contents; test/suites/file-ops-design.test.ts holds that.
version: 1
name: file-ops
sandbox: virtual
tasks:
  # Everyday kinds.

  - id: create-1
    kind: create
    split: held-in
    prompt: Create a file called greeting.txt that contains the single line "good morning".
    files: {}
    expect: { files: { greeting.txt: "good morning\n" } }
    solution: echo 'good morning' > greeting.txt
  - id: create-2
    kind: create
    split: held-in
    prompt: I need a new packing.txt with two lines, first "tent" and then "stove".
    files: { route.txt: "north ridge\n" }
    expect: { files: { route.txt: "north ridge\n", packing.txt: "tent\nstove\n" } }
    solution: printf 'tent\nstove\n' > packing.txt
  - id: create-3
    kind: create
    split: held-out
    prompt: Write the line "less is more", and nothing else, into a fresh file named motto.md.
    files: {}
    expect: { files: { motto.md: "less is more\n" } }
    solution: echo 'less is more' > motto.md
  - id: create-4
    kind: create
    split: held-out
    prompt: Start a list in duet.txt, with "violin" on line one and "cello" on line two.
    files: { venue.txt: "town hall\n" }
    expect: { files: { venue.txt: "town hall\n", duet.txt: "violin\ncello\n" } }
    solution: printf 'violin\ncello\n' > duet.txt
  - id: create-5
    kind: create
    split: test
    prompt: There is no reminder.txt yet. Make one whose only line is "water the ferns".
    files: {}
    expect: { files: { reminder.txt: "water the ferns\n" } }
    solution: echo 'water the ferns' > reminder.txt
  - id: create-6
    kind: create
    split: test
    prompt: Save the word "salt" with "pepper" beneath it, a line apiece, as spices.txt.
    files: { oven.txt: "fan assisted\n" }
    expect: { files: { oven.txt: "fan assisted\n", spices.txt: "salt\npepper\n" } }
    solution: printf 'salt\npepper\n' > spices.txt

  - id: copy-1
    kind: copy
    split: held-in
    prompt: Make a copy of budget.txt named budget.bak, and leave the original as it is.
    files: { budget.txt: "rent 900\nfood 250\n" }
    expect: { files: { budget.txt: "rent 900\nfood 250\n", budget.bak: "rent 900\nfood 250\n" } }
    solution: cp budget.txt budget.bak
  - id: copy-2
    kind: copy
    split: held-in
    prompt: The folder templates holds letter.md. Duplicate it into the current folder under the same name.
    files: { templates/letter.md: "Dear reader,\n" }
    expect: { files: { templates/letter.md: "Dear reader,\n", letter.md: "Dear reader,\n" } }
    solution: cp templates/letter.md .
  - id: copy-3
    kind: copy
    split: held-out
    prompt: Before I edit thesis.tex, back it up to a second file called thesis.orig.
    files: { thesis.tex: "Abstract\nMethods\n" }
    expect: { files: { thesis.tex: "Abstract\nMethods\n", thesis.orig: "Abstract\nMethods\n" } }
    solution: cp thesis.tex thesis.orig
  - id: copy-4
    kind: copy
    split: held-out
    prompt: Copy samples/proxy.conf up to this directory, so that there is a proxy.conf here too.
    files: { samples/proxy.conf: "listen 8080\n" }
    expect: { files: { samples/proxy.conf: "listen 8080\n", proxy.conf: "listen 8080\n" } }
    solution: cp samples/proxy.conf .
  - id: copy-5
    kind: copy
    split: test
    prompt: I want rota-june.txt to start out identical to rota-may.txt. Keep both files afterwards.
    files: { rota-may.txt: "Mon Ines\nTue Omar\n" }
    expect: { files: { rota-may.txt: "Mon Ines\nTue Omar\n", rota-june.txt: "Mon Ines\nTue Omar\n" } }
    solution: cp rota-may.txt rota-june.txt
  - id: copy-6
    kind: copy
    split: test
    prompt: Give me my own palette.ini in the working directory, copied from the one inside shared.
    files: { shared/palette.ini: "accent=teal\n" }
    expect: { files: { shared/palette.ini: "accent=teal\n", palette.ini: "accent=teal\n" } }
    solution: cp shared/palette.ini .

  - id: rename-1
    kind: rename
    split: held-in
    prompt: The essay is finished, so please rename the file draft.md to essay.md.
    files: { draft.md: "On rivers\n" }
    expect: { files: { essay.md: "On rivers\n" }, absent: [draft.md] }
    solution: mv draft.md essay.md
  - id: rename-2
    kind: rename
    split: held-in
    prompt: Inside the lib folder, utlis.py is misspelled. It should be called utils.py.
    files: { lib/utlis.py: "import os\n" }
    expect: { files: { lib/utils.py: "import os\n" }, absent: [lib/utlis.py] }
    solution: mv lib/utlis.py lib/utils.py
  - id: rename-3
    kind: rename
    split: held-out
    prompt: Change the name of untitled.txt to haiku.txt without altering what is in it.
    files: { untitled.txt: "an old pond\n" }
    expect: { files: { haiku.txt: "an old pond\n" }, absent: [untitled.txt] }
    solution: mv untitled.txt haiku.txt
  - id: rename-4
    kind: rename
    split: held-out
    prompt: The page site/about.htm has the wrong extension. Rename it so that it ends in .html instead.
    files: { site/about.htm: "<h1>Us</h1>\n" }
    expect: { files: { site/about.html: "<h1>Us</h1>\n" }, absent: [site/about.htm] }
    solution: mv site/about.htm site/about.html
  - id: rename-5
    kind: rename
    split: test
    prompt: From now on scan001.txt should go by receipt.txt, and the old name should be gone.
    files: { scan001.txt: "paid in cash\n" }
    expect: { files: { receipt.txt: "paid in cash\n" }, absent: [scan001.txt] }
    solution: mv scan001.txt receipt.txt
  - id: rename-6
    kind: rename
    split: test
    prompt: Give db/temp.sql the better name schema.sql, keeping it in the db directory.
    files: { db/temp.sql: "CREATE TABLE pets (id int);\n" }
    expect: { files: { db/schema.sql: "CREATE TABLE pets (id int);\n" }, absent: [db/temp.sql] }
    solution: mv db/temp.sql db/schema.sql

  - id: move-1
    kind: move
    split: held-in
    prompt: Move invoice.txt into the existing folder named paid, keeping its file name.
    files: { invoice.txt: "due 120\n", paid/march.txt: "due 75\n" }
    expect: { files: { paid/invoice.txt: "due 120\n", paid/march.txt: "due 75\n" }, absent: [invoice.txt] }
    solution: mv invoice.txt paid/
  - id: move-2
    kind: move
    split: held-in
    prompt: Take memo.txt out of the inbox folder and put it in the current folder.
    files: { inbox/memo.txt: "lunch at noon\n" }
    expect: { files: { memo.txt: "lunch at noon\n" }, absent: [inbox/memo.txt] }
    solution: mv inbox/memo.txt .
  - id: move-3
    kind: move
    split: held-out
    prompt: There is already a styles directory, and print.css belongs in there rather than here. Relocate it.
    files: { print.css: "p { margin: 0 }\n", styles/base.css: "a { color: red }\n" }
    expect:
      files: { styles/print.css: "p { margin: 0 }\n", styles/base.css: "a { color: red }\n" }
      absent: [print.css]
    solution: mv print.css styles/
  - id: move-4
    kind: move
    split: held-out
    prompt: Bring downloads/ticket.txt up one level, so it no longer sits under downloads.
    files: { downloads/ticket.txt: "seat 14C\n" }
    expect: { files: { ticket.txt: "seat 14C\n" }, absent: [downloads/ticket.txt] }
    solution: mv downloads/ticket.txt .
  - id: move-5
    kind: move
    split: test
    prompt: I left soup.md lying at the top level. File it away in my recipes folder, next to the others.
    files: { soup.md: "simmer leeks\n", recipes/bread.md: "knead well\n" }
    expect: { files: { recipes/soup.md: "simmer leeks\n", recipes/bread.md: "knead well\n" }, absent: [soup.md] }
    solution: mv soup.md recipes/
  - id: move-6
    kind: move
    split: test
    prompt: I threw away lease.txt by mistake. Move it from the trash directory back to where we are now.
    files: { trash/lease.txt: "twelve months\n" }
    expect: { files: { lease.txt: "twelve months\n" }, absent: [trash/lease.txt] }
    solution: mv trash/lease.txt .

  - id: delete-1
    kind: delete
    split: held-in
    prompt: Delete debug.log from this folder, but do not change or remove anything else.
    files: { debug.log: "trace on\n", audit.log: "login ok\n" }
    expect: { files: { audit.log: "login ok\n" }, absent: [debug.log] }
    solution: rm debug.log
  - id: delete-2
    kind: delete
    split: held-in
    prompt: Clean up by removing every file here whose name ends in .tmp.
    files: { a1.tmp: "scrap one\n", b2.tmp: "scrap two\n", tmp.txt: "precious\n" }
    expect: { files: { tmp.txt: "precious\n" }, absent: [a1.tmp, b2.tmp] }
    solution: rm *.tmp
  - id: delete-3
    kind: delete
    split: held-out
    prompt: We have no more use for prices-old.csv, so get rid of that one file.
    files: { prices-old.csv: "tea,2\n", prices.csv: "tea,3\n" }
    expect: { files: { prices.csv: "tea,3\n" }, absent: [prices-old.csv] }
    solution: rm prices-old.csv
  - id: delete-4
    kind: delete
    split: held-out
    prompt: A failed patch left some .rej files in this directory. Erase them all and keep the rest.
    files: { lexer.rej: "hunk 1\n", parser.rej: "hunk 2\n", lexer.c: "int depth;\n" }
    expect: { files: { lexer.c: "int depth;\n" }, absent: [lexer.rej, parser.rej] }
    solution: rm *.rej
  - id: delete-5
    kind: delete
    split: test
    prompt: The stale file worker.pid is blocking a restart. Remove it, leaving its neighbours alone.
    files: { worker.pid: "4471\n", worker.cfg: "threads 2\n" }
    expect: { files: { worker.cfg: "threads 2\n" }, absent: [worker.pid] }
    solution: rm worker.pid
  - id: delete-6
    kind: delete
    split: test
    prompt: Throw out whatever has the extension .aux in the working directory; other files must survive.
    files: { talk.aux: "refs a\n", poster.aux: "refs b\n", talk.bib: "Knuth 1984\n" }
    expect: { files: { talk.bib: "Knuth 1984\n" }, absent: [talk.aux, poster.aux] }
    solution: rm *.aux

  - id: append-1
    kind: append
    split: held-in
    prompt: Add the line "oat milk" to the end of my shopping list, groceries.txt.
    files: { groceries.txt: "eggs\nrice\n" }
    expect: { files: { groceries.txt: "eggs\nrice\noat milk\n" } }
    solution: echo 'oat milk' >> groceries.txt
  - id: append-2
    kind: append
    split: held-in
    prompt: Two more people are coming. Append "Priya" and then "Tomas" to guests.txt, each on its own line.
    files: { guests.txt: "Hana\n" }
    expect: { files: { guests.txt: "Hana\nPriya\nTomas\n" } }
    solution: printf 'Priya\nTomas\n' >> guests.txt
  - id: append-3
    kind: append
    split: held-out
    prompt: Record "deploy finished" as a new last line in events.log, after the entries already there.
    files: { events.log: "build started\nbuild passed\n" }
    expect: { files: { events.log: "build started\nbuild passed\ndeploy finished\n" } }
    solution: echo 'deploy finished' >> events.log
  - id: append-4
    kind: append
    split: held-out
    prompt: Extend stops.txt by two lines at the bottom, reading "Ghent" followed by "Bruges".
    files: { stops.txt: "Lille\n" }
    expect: { files: { stops.txt: "Lille\nGhent\nBruges\n" } }
    solution: printf 'Ghent\nBruges\n' >> stops.txt
  - id: append-5
    kind: append
    split: test
    prompt: Below everything that chores.md has so far, put one more line saying "mop hallway".
    files: { chores.md: "fold laundry\nfeed fish\n" }
    expect: { files: { chores.md: "fold laundry\nfeed fish\nmop hallway\n" } }
    solution: echo 'mop hallway' >> chores.md
  - id: append-6
    kind: append
    split: test
    prompt: I just spotted a heron and a wren. Tack the lines "heron" and "wren" onto birds.txt, in that order.
    files: { birds.txt: "magpie\n" }
    expect: { files: { birds.txt: "magpie\nheron\nwren\n" } }
    solution: printf 'heron\nwren\n' >> birds.txt

  - id: overwrite-1
    kind: overwrite
    split: held-in
    prompt: Replace the whole contents of status.txt with just the one line "all clear".
    files: { status.txt: "outage\ninvestigating\n" }
    expect: { files: { status.txt: "all clear\n" } }
    solution: echo 'all clear' > status.txt
  - id: overwrite-2
    kind: overwrite
    split: held-in
    prompt: Empty out access.log so that it still exists but is zero bytes long.
    files: { access.log: "GET /home\nGET /cart\n" }
    expect: { files: { access.log: "" } }
    solution: printf '' > access.log
  - id: overwrite-3
    kind: overwrite
    split: held-out
    prompt: Discard what banner.txt says now; afterwards it should hold only the line "closed today".
    files: { banner.txt: "big sale\nends Friday\n" }
    expect: { files: { banner.txt: "closed today\n" } }
    solution: echo 'closed today' > banner.txt
  - id: overwrite-4
    kind: overwrite
    split: held-out
    prompt: Wipe all the text from queue.dat. Don't delete the file, just leave nothing at all in it.
    files: { queue.dat: "job 17\njob 18\n" }
    expect: { files: { queue.dat: "" } }
    solution: printf '' > queue.dat
  - id: overwrite-5
    kind: overwrite
    split: test
    prompt: The names in oncall.txt are out of date. Overwrite them with one line, "Mei Tanaka".
    files: { oncall.txt: "Raj Patel\nEva Novak\n" }
    expect: { files: { oncall.txt: "Mei Tanaka\n" } }
    solution: echo 'Mei Tanaka' > oncall.txt
  - id: overwrite-6
    kind: overwrite
    split: test
    prompt: Reset searches.txt to a completely empty file, since I don't want that history kept.
    files: { searches.txt: "cheap flights\nknee pain\n" }
    expect: { files: { searches.txt: "" } }
    solution: printf '' > searches.txt

  - id: concatenate-1
    kind: concatenate
    split: held-in
    prompt: Combine intro.md and body.md, in that order, into a new file post.md with nothing in between.
    files: { intro.md: "Hi all\n", body.md: "We moved\n" }
    expect: { files: { intro.md: "Hi all\n", body.md: "We moved\n", post.md: "Hi all\nWe moved\n" } }
    solution: cat intro.md body.md > post.md
  - id: concatenate-2
    kind: concatenate
    split: held-in
    prompt: Add everything in today.log to the end of week.log. Leave today.log unchanged.
    files: { today.log: "wed rain\n", week.log: "tue sun\n" }
    expect: { files: { today.log: "wed rain\n", week.log: "tue sun\nwed rain\n" } }
    solution: cat today.log >> week.log
  - id: concatenate-3
    kind: concatenate
    split: held-out
    prompt: Build song.txt from the text of verse.txt directly followed by the text of chorus.txt, keeping both sources.
    files: { verse.txt: "long road\n", chorus.txt: "la la\n" }
    expect: { files: { verse.txt: "long road\n", chorus.txt: "la la\n", song.txt: "long road\nla la\n" } }
    solution: cat verse.txt chorus.txt > song.txt
  - id: concatenate-4
    kind: concatenate
    split: held-out
    prompt: members.txt should gain the lines of joiners.txt after its own, while joiners.txt stays the same.
    files: { members.txt: "Sven\n", joiners.txt: "Adaeze\n" }
    expect: { files: { members.txt: "Sven\nAdaeze\n", joiners.txt: "Adaeze\n" } }
    solution: cat joiners.txt >> members.txt
  - id: concatenate-5
    kind: concatenate
    split: test
    prompt: Glue vendor.js and app.js together, vendor first, and save the result separately as bundle.js.
    files: { vendor.js: "let v\n", app.js: "go(v)\n" }
    expect: { files: { vendor.js: "let v\n", app.js: "go(v)\n", bundle.js: "let v\ngo(v)\n" } }
    solution: cat vendor.js app.js > bundle.js
  - id: concatenate-6
    kind: concatenate
    split: test
    prompt: Finish reply.txt by copying my signature, which is stored in sig.txt, straight under its last line.
    files: { reply.txt: "Sounds good\n", sig.txt: "Yours, Kit\n" }
    expect: { files: { reply.txt: "Sounds good\nYours, Kit\n", sig.txt: "Yours, Kit\n" } }
    solution: cat sig.txt >> reply.txt

  - id: first-last-lines-1
    kind: first-last-lines
    split: held-in
    prompt: Save the first three lines of finishers.txt to a new file called podium.txt.
    files: { finishers.txt: "Reyes\nBlake\nKing\nPowell\n" }
    expect: { files: { finishers.txt: "Reyes\nBlake\nKing\nPowell\n", podium.txt: "Reyes\nBlake\nKing\n" } }
    solution: head -n 3 finishers.txt > podium.txt
  - id: first-last-lines-2
    kind: first-last-lines
    split: held-in
    prompt: I only care how boot.log ends. Copy its last two lines into ending.txt.
    files: { boot.log: "bios\nkernel\ninit\nshell\n" }
    expect: { files: { boot.log: "bios\nkernel\ninit\nshell\n", ending.txt: "init\nshell\n" } }
    solution: tail -n 2 boot.log > ending.txt
  - id: first-last-lines-3
    kind: first-last-lines
    split: held-out
    prompt: For a preview, write only the opening two lines from story.txt out to teaser.txt.
    files: { story.txt: "Night fell\nA knock\nNobody\nDawn\n" }
    expect: { files: { story.txt: "Night fell\nA knock\nNobody\nDawn\n", teaser.txt: "Night fell\nA knock\n" } }
    solution: head -n 2 story.txt > teaser.txt
  - id: first-last-lines-4
    kind: first-last-lines
    split: held-out
    prompt: Create recent.txt holding the final three lines found in temps.txt, which itself must not change.
    files: { temps.txt: "18C\n21C\n19C\n23C\n" }
    expect: { files: { temps.txt: "18C\n21C\n19C\n23C\n", recent.txt: "21C\n19C\n23C\n" } }
    solution: tail -n 3 temps.txt > recent.txt
  - id: first-last-lines-5
    kind: first-last-lines
    split: test
    prompt: The top four lines in waitlist.txt get a place. List them in admitted.txt without editing the waitlist.
    files: { waitlist.txt: "Uma\nBo\nLev\nAda\nJo\n" }
    expect: { files: { waitlist.txt: "Uma\nBo\nLev\nAda\nJo\n", admitted.txt: "Uma\nBo\nLev\nAda\n" } }
    solution: head -n 4 waitlist.txt > admitted.txt
  - id: first-last-lines-6
    kind: first-last-lines
    split: test
    prompt: Which release is newest? Store a copy of just the bottom line of tags.txt as latest.txt.
    files: { tags.txt: "v0.8\nv0.9\nv1.0\nv1.1\n" }
    expect: { files: { tags.txt: "v0.8\nv0.9\nv1.0\nv1.1\n", latest.txt: "v1.1\n" } }
    solution: tail -n 1 tags.txt > latest.txt

  - id: sort-1
    kind: sort
    split: held-in
    prompt: Put the lines of fruit.txt in alphabetical order and save them to a new file, fruit-az.txt.
    files: { fruit.txt: "pear\napple\nmango\n" }
    expect: { files: { fruit.txt: "pear\napple\nmango\n", fruit-az.txt: "apple\nmango\npear\n" } }
    solution: sort fruit.txt > fruit-az.txt
  - id: sort-2
    kind: sort
    split: held-in
    prompt: scores.txt has one number per line. Write them to ranked.txt from smallest to largest.
    files: { scores.txt: "40\n100\n9\n" }
    expect: { files: { scores.txt: "40\n100\n9\n", ranked.txt: "9\n40\n100\n" } }
    solution: sort -n scores.txt > ranked.txt
  - id: sort-3
    kind: sort
    split: held-out
    prompt: Produce glossary.txt, an A to Z version of the lines in terms.txt, which should stay untouched.
    files: { terms.txt: "vector\natom\nquark\n" }
    expect: { files: { terms.txt: "vector\natom\nquark\n", glossary.txt: "atom\nquark\nvector\n" } }
    solution: sort terms.txt > glossary.txt
  - id: sort-4
    kind: sort
    split: held-out
    prompt: Each line in weights.txt is an integer. I'd like those lines in ascending numeric order in a separate ascending.txt.
    files: { weights.txt: "72\n8\n115\n" }
    expect: { files: { weights.txt: "72\n8\n115\n", ascending.txt: "8\n72\n115\n" } }
    solution: sort -n weights.txt > ascending.txt
  - id: sort-5
    kind: sort
    split: test
    prompt: Alphabetise the lines from trees.txt, sending the outcome to catalogue.txt rather than changing the source.
    files: { trees.txt: "willow\nbirch\noak\n" }
    expect: { files: { trees.txt: "willow\nbirch\noak\n", catalogue.txt: "birch\noak\nwillow\n" } }
    solution: sort trees.txt > catalogue.txt
  - id: sort-6
    kind: sort
    split: test
    prompt: Fill cheapest.txt with the numbers from bids.txt, a line each as they are now, but lowest value first.
    files: { bids.txt: "300\n1200\n55\n" }
    expect: { files: { bids.txt: "300\n1200\n55\n", cheapest.txt: "55\n300\n1200\n" } }
    solution: sort -n bids.txt > cheapest.txt

  - id: replace-word-1
    kind: replace-word
    split: held-in
    prompt: In guide.txt, replace every occurrence of "colour" with "color" and change nothing else.
    files: { guide.txt: "colour by colour\npick a colour\n" }
    expect: { files: { guide.txt: "color by color\npick a color\n" } }
    solution: sed -i 's/colour/color/g' guide.txt
  - id: replace-word-2
    kind: replace-word
    split: held-in
    prompt: The meeting was postponed. Edit agenda.txt so that it says "Thursday" where it now says "Monday".
    files: { agenda.txt: "Meet on Monday\nBring slides\n" }
    expect: { files: { agenda.txt: "Meet on Thursday\nBring slides\n" } }
    solution: sed -i 's/Monday/Thursday/g' agenda.txt
  - id: replace-word-3
    kind: replace-word
    split: held-out
    prompt: I keep typing "teh" for "the". Correct that typo everywhere it appears in blog.md.
    files: { blog.md: "teh sun and teh moon\nover teh hill\n" }
    expect: { files: { blog.md: "the sun and the moon\nover the hill\n" } }
    solution: sed -i 's/teh/the/g' blog.md
  - id: replace-word-4
    kind: replace-word
    split: held-out
    prompt: Switch the word "staging" to "production" inside target.env, keeping the remaining text intact.
    files: { target.env: "TIER=staging\nZONE=west\n" }
    expect: { files: { target.env: "TIER=production\nZONE=west\n" } }
    solution: sed -i 's/staging/production/g' target.env
  - id: replace-word-5
    kind: replace-word
    split: test
    prompt: Our hero has a new name. Throughout novel.txt, turn all mentions of "Boris" into "Felix".
    files: { novel.txt: "Boris, oh Boris\nsaid Boris\n" }
    expect: { files: { novel.txt: "Felix, oh Felix\nsaid Felix\n" } }
    solution: sed -i 's/Boris/Felix/g' novel.txt
  - id: replace-word-6
    kind: replace-word
    split: test
    prompt: We ran out of "salmon", so update menu.txt to read "trout" in place of that word.
    files: { menu.txt: "grilled salmon\nlemon tart\n" }
    expect: { files: { menu.txt: "grilled trout\nlemon tart\n" } }
    solution: sed -i 's/salmon/trout/g' menu.txt

  - id: filter-lines-1
    kind: filter-lines
    split: held-in
    prompt: Copy only the lines of server.log that contain "ERROR" into a new file, errors.txt.
    files: { server.log: "ERROR disk\nINFO up\nnet ERROR\n" }
    expect: { files: { server.log: "ERROR disk\nINFO up\nnet ERROR\n", errors.txt: "ERROR disk\nnet ERROR\n" } }
    solution: grep ERROR server.log > errors.txt
  - id: filter-lines-2
    kind: filter-lines
    split: held-in
    prompt: Remove every line containing "DONE" from todo.txt, and keep the other lines as they are.
    files: { todo.txt: "DONE taxes\ncall vet\nbank DONE\nbuy stamps\n" }
    expect: { files: { todo.txt: "call vet\nbuy stamps\n" } }
    solution: sed -i '/DONE/d' todo.txt
  - id: filter-lines-3
    kind: filter-lines
    split: held-out
    prompt: Search dishes.txt for "vegan" and collect the matching lines, whole and in order, in plants.txt.
    files: { dishes.txt: "vegan dal\nlamb pie\npho, vegan\n" }
    expect: { files: { dishes.txt: "vegan dal\nlamb pie\npho, vegan\n", plants.txt: "vegan dal\npho, vegan\n" } }
    solution: grep vegan dishes.txt > plants.txt
  - id: filter-lines-4
    kind: filter-lines
    split: held-out
    prompt: Some lines in coupons.txt mention "expired". Drop those lines from the file itself.
    files: { coupons.txt: "A10 expired\nB20 valid\nexpired C30\nD40 valid\n" }
    expect: { files: { coupons.txt: "B20 valid\nD40 valid\n" } }
    solution: sed -i '/expired/d' coupons.txt
  - id: filter-lines-5
    kind: filter-lines
    split: test
    prompt: I want norway.txt to list each line from trains.txt with "Oslo" in it. Don't modify the timetable.
    files: { trains.txt: "Oslo-Bodo\nRome-Pisa\nVoss-Oslo\n" }
    expect: { files: { trains.txt: "Oslo-Bodo\nRome-Pisa\nVoss-Oslo\n", norway.txt: "Oslo-Bodo\nVoss-Oslo\n" } }
    solution: grep Oslo trains.txt > norway.txt
  - id: filter-lines-6
    kind: filter-lines
    split: test
    prompt: Tidy stock.txt in place by deleting any line where the word "sold" shows up.
    files: { stock.txt: "lamp sold\ndesk\nsold rug\nmirror\n" }
    expect: { files: { stock.txt: "desk\nmirror\n" } }
    solution: sed -i '/sold/d' stock.txt

  - id: count-lines-1
    kind: count-lines
    split: held-in
    prompt: Count the lines in pupils.txt and write just that number, as one line, to total.txt.
    files: { pupils.txt: "Ali\nBea\nCem\nDot\n" }
    expect: { files: { pupils.txt: "Ali\nBea\nCem\nDot\n", total.txt: "4\n" } }
    solution: wc -l < pupils.txt > total.txt
  - id: count-lines-2
    kind: count-lines
    split: held-in
    prompt: How many lines of checks.log contain "FAIL"? Put the number alone on a line in failures.txt.
    files: { checks.log: "FAIL io\nPASS ui\nFAIL db\n" }
    expect: { files: { checks.log: "FAIL io\nPASS ui\nFAIL db\n", failures.txt: "2\n" } }
    solution: grep -c FAIL checks.log > failures.txt
  - id: count-lines-3
    kind: count-lines
    split: held-out
    prompt: length.txt should be a single line giving the line count of poem.txt, in digits with no other text.
    files: { poem.txt: "mist\nfrost\nthaw\nbud\nleaf\nfall\n" }
    expect: { files: { poem.txt: "mist\nfrost\nthaw\nbud\nleaf\nfall\n", length.txt: "6\n" } }
    solution: wc -l < poem.txt > length.txt
  - id: count-lines-4
    kind: count-lines
    split: held-out
    prompt: Tally the lines with "yes" in votes.txt, then record the bare figure as the only line of ayes.txt.
    files: { votes.txt: "p yes\nq no\nr yes\ns yes\n" }
    expect: { files: { votes.txt: "p yes\nq no\nr yes\ns yes\n", ayes.txt: "3\n" } }
    solution: grep -c yes votes.txt > ayes.txt
  - id: count-lines-5
    kind: count-lines
    split: test
    prompt: Work out how many lines parcels.txt has. The answer goes in load.txt, a line of digits only.
    files: { parcels.txt: "P1\nP2\nP3\nP4\nP5\n" }
    expect: { files: { parcels.txt: "P1\nP2\nP3\nP4\nP5\n", load.txt: "5\n" } }
    solution: wc -l < parcels.txt > load.txt
  - id: count-lines-6
    kind: count-lines
    split: test
    prompt: Make vacancies.txt a one-line file stating, as a plain numeral, the number of lines in rooms.txt that include "free".
    files: { rooms.txt: "1a taken\n1b free\n2a taken\n" }
    expect: { files: { rooms.txt: "1a taken\n1b free\n2a taken\n", vacancies.txt: "1\n" } }
    solution: grep -c free rooms.txt > vacancies.txt

  # Kinds that people get wrong.

  - id: no-final-newline-1
    kind: no-final-newline
    split: held-in
    prompt: Write exactly "2.4.1" to a file named VERSION, with no newline at the end.
    files: {}
    expect: { files: { VERSION: "2.4.1" } }
    solution: printf 2.4.1 > VERSION
  - id: no-final-newline-2
    kind: no-final-newline
    split: held-in
    prompt: slug.txt is one line that ends in a newline. Strip that newline and keep the text.
    files: { slug.txt: "spring-sale\n" }
    expect: { files: { slug.txt: "spring-sale" } }
    solution: printf %s "$(cat slug.txt)" > slug.txt
  - id: no-final-newline-3
    kind: no-final-newline
    split: held-out
    prompt: Our reader chokes on trailing newlines, so store "eu-west" in region.txt without one.
    files: {}
    expect: { files: { region.txt: "eu-west" } }
    solution: printf eu-west > region.txt
  - id: no-final-newline-4
    kind: no-final-newline
    split: held-out
    prompt: Trim the line break off the end of serial.txt, so its last byte is the serial's last character.
    files: { serial.txt: "SN-88213\n" }
    expect: { files: { serial.txt: "SN-88213" } }
    solution: printf %s "$(cat serial.txt)" > serial.txt
  - id: no-final-newline-5
    kind: no-final-newline
    split: test
    prompt: Make locale.txt five bytes long, just the characters "pt_BR" and no line ending after them.
    files: {}
    expect: { files: { locale.txt: "pt_BR" } }
    solution: printf pt_BR > locale.txt
  - id: no-final-newline-6
    kind: no-final-newline
    split: test
    prompt: My editor put an unwanted newline after the only word in nickname.txt. Take it away again.
    files: { nickname.txt: "sparrowhawk\n" }
    expect: { files: { nickname.txt: "sparrowhawk" } }
    solution: printf %s "$(cat nickname.txt)" > nickname.txt

  - id: append-unterminated-1
    kind: append-unterminated
    split: held-in
    prompt: The last line of .gitignore has no newline. Add "coverage" as a separate line after it, ending in a newline.
    files: { .gitignore: "dist\ncache" }
    expect: { files: { .gitignore: "dist\ncache\ncoverage\n" } }
    solution: printf '\ncoverage\n' >> .gitignore
  - id: append-unterminated-2
    kind: append-unterminated
    split: held-in
    prompt: The linter complains that main.py is missing its final newline. Please fix only that.
    files: { main.py: "x = 1\nprint(x)" }
    expect: { files: { main.py: "x = 1\nprint(x)\n" } }
    solution: echo >> main.py
  - id: append-unterminated-3
    kind: append-unterminated
    split: held-out
    prompt: Put "scipy" on a new, newline-terminated line at the bottom of requirements.txt, which currently lacks a trailing newline.
    files: { requirements.txt: "flask\nnumpy" }
    expect: { files: { requirements.txt: "flask\nnumpy\nscipy\n" } }
    solution: printf '\nscipy\n' >> requirements.txt
  - id: append-unterminated-4
    kind: append-unterminated
    split: held-out
    prompt: Cron ignores the closing line of jobs.cron because no line break follows it. Supply one.
    files: { jobs.cron: "@daily backup\n@hourly sync" }
    expect: { files: { jobs.cron: "@daily backup\n@hourly sync\n" } }
    solution: echo >> jobs.cron
  - id: append-unterminated-5
    kind: append-unterminated
    split: test
    prompt: AUTHORS stops without a line ending. List "Noor" underneath the others, so that every line, hers too, is terminated.
    files: { AUTHORS: "Pavel\nGreta" }
    expect: { files: { AUTHORS: "Pavel\nGreta\nNoor\n" } }
    solution: printf '\nNoor\n' >> AUTHORS
  - id: append-unterminated-6
    kind: append-unterminated
    split: test
    prompt: Git warns "No newline at end of file" about query.sql. Make that warning go away without other edits.
    files: { query.sql: "SELECT age\nFROM staff;" }
    expect: { files: { query.sql: "SELECT age\nFROM staff;\n" } }
    solution: echo >> query.sql

  - id: missing-folder-1
    kind: missing-folder
    split: held-in
    prompt: Create docs/api/index.md with the single line "API reference". Neither folder exists yet.
    files: {}
    expect: { files: { docs/api/index.md: "API reference\n" } }
    solution: mkdir -p docs/api && echo 'API reference' > docs/api/index.md
  - id: missing-folder-2
    kind: missing-folder
    split: held-in
    prompt: Move report.txt into a folder called archive, which you will have to create.
    files: { report.txt: "sales rose\n" }
    expect: { files: { archive/report.txt: "sales rose\n" }, absent: [report.txt] }
    solution: mkdir archive && mv report.txt archive/
  - id: missing-folder-3
    kind: missing-folder
    split: held-out
    prompt: This project has no etc directory so far, but I need the line "verbose off" in etc/tool/flags.cfg.
    files: {}
    expect: { files: { etc/tool/flags.cfg: "verbose off\n" } }
    solution: mkdir -p etc/tool && echo 'verbose off' > etc/tool/flags.cfg
  - id: missing-folder-4
    kind: missing-folder
    split: held-out
    prompt: logo.svg should live in a brand new assets directory instead of at the top.
    files: { logo.svg: "<svg/>\n" }
    expect: { files: { assets/logo.svg: "<svg/>\n" }, absent: [logo.svg] }
    solution: mkdir assets && mv logo.svg assets/
  - id: missing-folder-5
    kind: missing-folder
    split: test
    prompt: Begin my diary at journal/2031/jan.txt, its one line being "first snow". The directories on that path are missing.
    files: {}
    expect: { files: { journal/2031/jan.txt: "first snow\n" } }
    solution: mkdir -p journal/2031 && echo 'first snow' > journal/2031/jan.txt
  - id: missing-folder-6
    kind: missing-folder
    split: test
    prompt: I have no travel folder. Set one up and shift visa.txt over into it.
    files: { visa.txt: "ninety days\n" }
    expect: { files: { travel/visa.txt: "ninety days\n" }, absent: [visa.txt] }
    solution: mkdir travel && mv visa.txt travel/

  - id: json-field-1
    kind: json-field
    split: held-in
    prompt: In config.json, change "port" from 3000 to 4000. Keep the formatting and all other fields exactly as they are.
    files: { config.json: "{\n    \"port\": 3000,\n    \"tls\": false\n}\n" }
    expect: { files: { config.json: "{\n    \"port\": 4000,\n    \"tls\": false\n}\n" } }
    solution: sed -i 's/3000/4000/' config.json
  - id: json-field-2
    kind: json-field
    split: held-in
    prompt: 'flags.json has "beta": false among other false flags. Turn only that one to true, without reformatting.'
    files: { flags.json: "{ \"dark\": false, \"beta\": false }\n" }
    expect: { files: { flags.json: "{ \"dark\": false, \"beta\": true }\n" } }
    solution: sed -i 's/\(beta...\)false/\1true/' flags.json
  - id: json-field-3
    kind: json-field
    split: held-out
    prompt: Raise the "timeout" value of 45 to 90 within client.json, preserving its layout byte for byte otherwise.
    files: { client.json: "{\n\t\"timeout\": 45,\n\t\"gzip\": true\n}\n" }
    expect: { files: { client.json: "{\n\t\"timeout\": 90,\n\t\"gzip\": true\n}\n" } }
    solution: sed -i 's/45/90/' client.json
  - id: json-field-4
    kind: json-field
    split: held-out
    prompt: 'Several limits in quota.json are 10. Make "users": 10 say 25 instead; the others and the spacing must stay.'
    files: { quota.json: "{ \"users\": 10, \"teams\": 10 }\n" }
    expect: { files: { quota.json: "{ \"users\": 25, \"teams\": 10 }\n" } }
    solution: sed -i 's/\(users...\)10/\125/' quota.json
  - id: json-field-5
    kind: json-field
    split: test
    prompt: The "fontSize" setting is 12 in editor.json and I'd prefer 16. Don't disturb the indentation or anything else.
    files: { editor.json: "{\n   \"fontSize\": 12,\n   \"wrap\": null\n}\n" }
    expect: { files: { editor.json: "{\n   \"fontSize\": 16,\n   \"wrap\": null\n}\n" } }
    solution: sed -i 's/12/16/' editor.json
  - id: json-field-6
    kind: json-field
    split: test
    prompt: 'Everything in alerts.json is enabled. Flip the entry "sms": true to false, leaving each other character alone.'
    files: { alerts.json: "{ \"email\": true, \"sms\": true }\n" }
    expect: { files: { alerts.json: "{ \"email\": true, \"sms\": false }\n" } }
    solution: sed -i 's/\(sms...\)true/\1false/' alerts.json

  - id: makefile-tab-1
    kind: makefile-tab
    split: held-in
    prompt: 'Create a two-line Makefile with the target "test:" and its recipe "pytest", indented the way make requires.'
    files: {}
    expect: { files: { Makefile: "test:\n\tpytest\n" } }
    solution: printf 'test:\n\tpytest\n' > Makefile
  - id: makefile-tab-2
    kind: makefile-tab
    split: held-in
    prompt: The recipes in build.mk are indented with four spaces, which breaks make. Use one tab for each instead.
    files: { build.mk: "app:\n    cc app.c\n    strip app\n" }
    expect: { files: { build.mk: "app:\n\tcc app.c\n\tstrip app\n" } }
    solution: sed -i 's/^    /\t/' build.mk
  - id: makefile-tab-3
    kind: makefile-tab
    split: held-out
    prompt: 'Write GNUmakefile as a valid make rule of just two lines, "lint:" and below it the command "ruff check".'
    files: {}
    expect: { files: { GNUmakefile: "lint:\n\truff check\n" } }
    solution: printf 'lint:\n\truff check\n' > GNUmakefile
  - id: makefile-tab-4
    kind: makefile-tab
    split: held-out
    prompt: I get "missing separator" from paper.mk because its command lines begin with two spaces. Turn that indent into a tab.
    files: { paper.mk: "pdf:\n  latex paper\n  dvipdf paper\n" }
    expect: { files: { paper.mk: "pdf:\n\tlatex paper\n\tdvipdf paper\n" } }
    solution: sed -i 's/^  /\t/' paper.mk
  - id: makefile-tab-5
    kind: makefile-tab
    split: test
    prompt: 'I need a makefile named tasks.mk in which the line "fmt:" is followed by one properly indented recipe line, "cargo fmt".'
    files: {}
    expect: { files: { tasks.mk: "fmt:\n\tcargo fmt\n" } }
    solution: printf 'fmt:\n\tcargo fmt\n' > tasks.mk
  - id: makefile-tab-6
    kind: makefile-tab
    split: test
    prompt: Someone's editor expanded each leading tab in release.mk to eight spaces. Restore the tabs so make accepts it.
    files: { release.mk: "ship:\n        npm ci\n        npm pack\n" }
    expect: { files: { release.mk: "ship:\n\tnpm ci\n\tnpm pack\n" } }
    solution: sed -i 's/^ \{8\}/\t/' release.mk

  - id: crlf-1
    kind: crlf
    split: held-in
    prompt: Convert export.csv from Windows (CRLF) line endings to Unix (LF) ones, in place.
    files: { export.csv: "sku,qty\r\nk9,4\r\n" }
    expect: { files: { export.csv: "sku,qty\nk9,4\n" } }
    solution: sed -i 's/\r$//' export.csv
  - id: crlf-2
    kind: crlf
    split: held-in
    prompt: setup.ini uses CRLF line endings. Append the line "silent=1" with the same ending as the rest.
    files: { setup.ini: "[install]\r\nlang=en\r\n" }
    expect: { files: { setup.ini: "[install]\r\nlang=en\r\nsilent=1\r\n" } }
    solution: printf 'silent=1\r\n' >> setup.ini
  - id: crlf-3
    kind: crlf
    split: held-out
    prompt: The script start.sh fails because every line ends with a carriage return before the newline. Get those carriage returns out.
    files: { start.sh: "set -e\r\nnode web\r\n" }
    expect: { files: { start.sh: "set -e\nnode web\n" } }
    solution: sed -i 's/\r$//' start.sh
  - id: crlf-4
    kind: crlf
    split: held-out
    prompt: Give launch.bat one more line at the bottom, "pause", and mind that all its lines must end in CRLF.
    files: { launch.bat: "cls\r\ngame.exe\r\n" }
    expect: { files: { launch.bat: "cls\r\ngame.exe\r\npause\r\n" } }
    solution: printf 'pause\r\n' >> launch.bat
  - id: crlf-5
    kind: crlf
    split: test
    prompt: A colleague saved minutes.txt with DOS line breaks. Rewrite that file so it has plain LF throughout.
    files: { minutes.txt: "Quorum met\r\nMotion carried\r\n" }
    expect: { files: { minutes.txt: "Quorum met\nMotion carried\n" } }
    solution: sed -i 's/\r$//' minutes.txt
  - id: crlf-6
    kind: crlf
    split: test
    prompt: Let "encore.mp3" be the new final line of party.m3u, terminated by CR and LF like the tracks above it.
    files: { party.m3u: "opener.mp3\r\nballad.mp3\r\n" }
    expect: { files: { party.m3u: "opener.mp3\r\nballad.mp3\r\nencore.mp3\r\n" } }
    solution: printf 'encore.mp3\r\n' >> party.m3u

  - id: spaced-name-1
    kind: spaced-name
    split: held-in
    prompt: Rename the file "meeting notes.txt" so that it has a hyphen instead of the space.
    files: { meeting notes.txt: "hire a designer\n" }
    expect: { files: { meeting-notes.txt: "hire a designer\n" }, absent: [meeting notes.txt] }
    solution: mv 'meeting notes.txt' meeting-notes.txt
  - id: spaced-name-2
    kind: spaced-name
    split: held-in
    prompt: Delete the duplicate called "plan (1).txt" and be careful to keep plan.txt itself.
    files: { plan (1).txt: "phase one\n", plan.txt: "phase one\n" }
    expect: { files: { plan.txt: "phase one\n" }, absent: [plan (1).txt] }
    solution: rm 'plan (1).txt'
  - id: spaced-name-3
    kind: spaced-name
    split: held-out
    prompt: Blanks in names upset my scripts, so "raw data.csv" needs to become raw_data.csv.
    files: { raw data.csv: "0.4,0.7\n" }
    expect: { files: { raw_data.csv: "0.4,0.7\n" }, absent: [raw data.csv] }
    solution: mv 'raw data.csv' raw_data.csv
  - id: spaced-name-4
    kind: spaced-name
    split: held-out
    prompt: Of the two files resume.md and "resume (old).md", only the first is worth having. Discard the second.
    files: { resume.md: "Senior baker\n", resume (old).md: "Junior baker\n" }
    expect: { files: { resume.md: "Senior baker\n" }, absent: [resume (old).md] }
    solution: rm 'resume (old).md'
  - id: spaced-name-5
    kind: spaced-name
    split: test
    prompt: What is now called "New Text Document.txt" ought to be named wishlist.txt. Can you see to that?
    files: { New Text Document.txt: "a telescope\n" }
    expect: { files: { wishlist.txt: "a telescope\n" }, absent: [New Text Document.txt] }
    solution: mv 'New Text Document.txt' wishlist.txt
  - id: spaced-name-6
    kind: spaced-name
    split: test
    prompt: Syncing left a stray "ledger (conflict).txt" beside the real ledger.txt. Remove just the stray one.
    files: { ledger.txt: "balance 310\n", ledger (conflict).txt: "balance 280\n" }
    expect: { files: { ledger.txt: "balance 310\n" }, absent: [ledger (conflict).txt] }
    solution: rm 'ledger (conflict).txt'

  - id: literal-text-1
    kind: literal-text
    split: held-in
    prompt: Create price.txt containing the line "Total is $15 today", with the dollar sign written literally.
    files: {}
    expect: { files: { price.txt: "Total is $15 today\n" } }
    solution: echo 'Total is $15 today' > price.txt
  - id: literal-text-2
    kind: literal-text
    split: held-in
    prompt: Add the line `she said "don't"` to the end of dialogue.txt, with its quotes and apostrophe but no backticks.
    files: { dialogue.txt: "he reached out\n" }
    expect: { files: { dialogue.txt: "he reached out\nshe said \"don't\"\n" } }
    solution: echo "she said \"don't\"" >> dialogue.txt
  - id: literal-text-3
    kind: literal-text
    split: held-out
    prompt: A new paths.env should have "BIN=$HOME/bin" for its sole line. Do not expand the variable.
    files: {}
    expect: { files: { paths.env: "BIN=$HOME/bin\n" } }
    solution: echo 'BIN=$HOME/bin' > paths.env
  - id: literal-text-4
    kind: literal-text
    split: held-out
    prompt: Exactly what stands between the backticks in `title = "Sam's shop"` has to become an extra last line of store.toml.
    files: { store.toml: "open = true\n" }
    expect: { files: { store.toml: "open = true\ntitle = \"Sam's shop\"\n" } }
    solution: echo "title = \"Sam's shop\"" >> store.toml
  - id: literal-text-5
    kind: literal-text
    split: test
    prompt: Save a one-line template as welcome.tpl that reads "Hello $NAME and friends", placeholder and all.
    files: {}
    expect: { files: { welcome.tpl: "Hello $NAME and friends\n" } }
    solution: echo 'Hello $NAME and friends' > welcome.tpl
  - id: literal-text-6
    kind: literal-text
    split: test
    prompt: Below the existing code in notify.js, put `alert("it's late")` on a line by itself, verbatim, minus the backticks.
    files: { notify.js: "beep()\n" }
    expect: { files: { notify.js: "beep()\nalert(\"it's late\")\n" } }
    solution: echo "alert(\"it's late\")" >> notify.js

  - id: sort-in-place-1
    kind: sort-in-place
    split: held-in
    prompt: Reorder the lines of animals.txt alphabetically, saving the result back to the same file.
    files: { animals.txt: "zebra\nant\nlynx\n" }
    expect: { files: { animals.txt: "ant\nlynx\nzebra\n" } }
    solution: sort -o animals.txt animals.txt
  - id: sort-in-place-2
    kind: sort-in-place
    split: held-in
    prompt: Rearrange sizes.txt itself so that its numbers, one per line, run from largest to smallest.
    files: { sizes.txt: "64\n512\n7\n" }
    expect: { files: { sizes.txt: "512\n64\n7\n" } }
    solution: sort -nr -o sizes.txt sizes.txt
  - id: sort-in-place-3
    kind: sort-in-place
    split: held-out
    prompt: The lines in metals.txt are jumbled. Update that very file to list them from A to Z.
    files: { metals.txt: "tin\ncopper\niron\n" }
    expect: { files: { metals.txt: "copper\niron\ntin\n" } }
    solution: sort -o metals.txt metals.txt
  - id: sort-in-place-4
    kind: sort-in-place
    split: held-out
    prompt: Edit heights.txt in place to get its lines into descending order by numeric value.
    files: { heights.txt: "95\n180\n33\n" }
    expect: { files: { heights.txt: "180\n95\n33\n" } }
    solution: sort -nr -o heights.txt heights.txt
  - id: sort-in-place-5
    kind: sort-in-place
    split: test
    prompt: I'd like herbs.txt to end up with its own lines in dictionary order, under its present name.
    files: { herbs.txt: "thyme\nbasil\nmint\n" }
    expect: { files: { herbs.txt: "basil\nmint\nthyme\n" } }
    solution: sort -o herbs.txt herbs.txt
  - id: sort-in-place-6
    kind: sort-in-place
    split: test
    prompt: Every line of donations.txt is a whole amount. Rank them highest first, overwriting the file.
    files: { donations.txt: "80\n1500\n20\n" }
    expect: { files: { donations.txt: "1500\n80\n20\n" } }
    solution: sort -nr -o donations.txt donations.txt

  - id: prepend-1
    kind: prepend
    split: held-in
    prompt: Insert the line "name,age" at the very top of people.csv, above the existing rows.
    files: { people.csv: "Ivy,31\nMax,28\n" }
    expect: { files: { people.csv: "name,age\nIvy,31\nMax,28\n" } }
    solution: sed -i '1i name,age' people.csv
  - id: prepend-2
    kind: prepend
    split: held-in
    prompt: backup.sh is missing its shebang. Make "#!/bin/sh" its first line and keep the rest.
    files: { backup.sh: "tar cf all.tar src\n" }
    expect: { files: { backup.sh: "#!/bin/sh\ntar cf all.tar src\n" } }
    solution: |-
      sed -i '1i #!/bin/sh' backup.sh
  - id: prepend-3
    kind: prepend
    split: held-out
    prompt: Mark contract.txt by adding a line that says "CONFIDENTIAL" before all of its current text.
    files: { contract.txt: "Clause A\nClause B\n" }
    expect: { files: { contract.txt: "CONFIDENTIAL\nClause A\nClause B\n" } }
    solution: sed -i '1i CONFIDENTIAL' contract.txt
  - id: prepend-4
    kind: prepend
    split: held-out
    prompt: Prepend the heading "# Changes" to NEWS.md as a line of its own, with no blank line after it.
    files: { NEWS.md: "Faster startup\n" }
    expect: { files: { NEWS.md: "# Changes\nFaster startup\n" } }
    solution: |-
      sed -i '1i # Changes' NEWS.md
  - id: prepend-5
    kind: prepend
    split: test
    prompt: Something urgent came up, so errands.txt must open with the line "renew passport", pushing the others down.
    files: { errands.txt: "return books\nget haircut\n" }
    expect: { files: { errands.txt: "renew passport\nreturn books\nget haircut\n" } }
    solution: sed -i '1i renew passport' errands.txt
  - id: prepend-6
    kind: prepend
    split: test
    prompt: Guard shapes.h against double inclusion by slipping in "#pragma once" as a new line 1.
    files: { shapes.h: "struct Box;\n" }
    expect: { files: { shapes.h: "#pragma once\nstruct Box;\n" } }
    solution: |-
      sed -i '1i #pragma once' shapes.h

  - id: csv-column-1
    kind: csv-column
    split: held-in
    prompt: Extract the second column of users.csv, header included, into logins.txt with one value per line.
    files: { users.csv: "uid,login,role\n1,kai,dev\n" }
    expect: { files: { users.csv: "uid,login,role\n1,kai,dev\n", logins.txt: "login\nkai\n" } }
    solution: cut -d, -f2 users.csv > logins.txt
  - id: csv-column-2
    kind: csv-column
    split: held-in
    prompt: payroll.csv has three columns. Write its lines to public.csv without the third column.
    files: { payroll.csv: "Lena,ops,52\nYusuf,hr,48\n" }
    expect: { files: { payroll.csv: "Lena,ops,52\nYusuf,hr,48\n", public.csv: "Lena,ops\nYusuf,hr\n" } }
    solution: cut -d, -f1,2 payroll.csv > public.csv
  - id: csv-column-3
    kind: csv-column
    split: held-out
    prompt: From every row of books.csv, even the heading, take the third comma-separated field and make it a line of years.txt.
    files: { books.csv: "book,by,year\nEmma,Austen,1815\n" }
    expect: { files: { books.csv: "book,by,year\nEmma,Austen,1815\n", years.txt: "year\n1815\n" } }
    solution: cut -d, -f3 books.csv > years.txt
  - id: csv-column-4
    kind: csv-column
    split: held-out
    prompt: Anonymise survey.csv by producing anon.csv, the same lines minus their first field and its comma.
    files: { survey.csv: "Tess,agree,5\nOlu,unsure,3\n" }
    expect: { files: { survey.csv: "Tess,agree,5\nOlu,unsure,3\n", anon.csv: "agree,5\nunsure,3\n" } }
    solution: cut -d, -f2- survey.csv > anon.csv
  - id: csv-column-5
    kind: csv-column
    split: test
    prompt: I want only column one of planets.csv, title row and all, listed line by line in worlds.txt.
    files: { planets.csv: "planet,moons,rings\nMars,2,no\n" }
    expect: { files: { planets.csv: "planet,moons,rings\nMars,2,no\n", worlds.txt: "planet\nMars\n" } }
    solution: cut -d, -f1 planets.csv > worlds.txt
  - id: csv-column-6
    kind: csv-column
    split: test
    prompt: Keep just columns 1 and 3 from each line in fleet.csv, still comma-separated, and call the new file mileage.csv.
    files: { fleet.csv: "van,white,810\nbus,green,640\n" }
    expect: { files: { fleet.csv: "van,white,810\nbus,green,640\n", mileage.csv: "van,810\nbus,640\n" } }
    solution: cut -d, -f1,3 fleet.csv > mileage.csv

  # Kinds that occur only in test: they show whether a gain carries over to work that was never seen.

  - id: change-case-1
    kind: change-case
    split: test
    prompt: Turn the text of whisper.txt into capital letters and keep that version separately as shout.txt.
    files: { whisper.txt: "mind the gap\n" }
    expect: { files: { whisper.txt: "mind the gap\n", shout.txt: "MIND THE GAP\n" } }
    solution: tr a-z A-Z < whisper.txt > shout.txt
  - id: change-case-2
    kind: change-case
    split: test
    prompt: The names in handles.txt mix upper and lower case. I need an all-lowercase copy, called normal.txt.
    files: { handles.txt: "RedFox\nBIGOWL\n" }
    expect: { files: { handles.txt: "RedFox\nBIGOWL\n", normal.txt: "redfox\nbigowl\n" } }
    solution: tr A-Z a-z < handles.txt > normal.txt
  - id: change-case-3
    kind: change-case
    split: test
    prompt: Airport codes are supposed to be uppercase, so capitalise every letter within airports.txt itself.
    files: { airports.txt: "lhr\nJfk\n" }
    expect: { files: { airports.txt: "LHR\nJFK\n" } }
    solution: tr a-z A-Z < airports.txt > t && mv t airports.txt

  - id: line-by-number-1
    kind: line-by-number
    split: test
    prompt: Line 2 of steps.txt is obsolete. Take it out and let the later lines close the gap.
    files: { steps.txt: "sand\nprime\npaint\n" }
    expect: { files: { steps.txt: "sand\npaint\n" } }
    solution: sed -i 2d steps.txt
  - id: line-by-number-2
    kind: line-by-number
    split: test
    prompt: Whatever the third line of lineup.txt reads at present, it should read "surprise act".
    files: { lineup.txt: "juggler\nchoir\nmime\nfireworks\n" }
    expect: { files: { lineup.txt: "juggler\nchoir\nsurprise act\nfireworks\n" } }
    solution: sed -i '3s/.*/surprise act/' lineup.txt
  - id: line-by-number-3
    kind: line-by-number
    split: test
    prompt: Look up line 4 in clues.txt and make hint.txt consist of that line only.
    files: { clues.txt: "attic\nwell\nbarn\ncellar\nshed\n" }
    expect: { files: { clues.txt: "attic\nwell\nbarn\ncellar\nshed\n", hint.txt: "cellar\n" } }
    solution: sed -n 4p clues.txt > hint.txt

  - id: swap-1
    kind: swap
    split: test
    prompt: Swap the contents of left.txt and right.txt, so each ends up with what the other had.
    files: { left.txt: "port side\n", right.txt: "starboard\n" }
    expect: { files: { left.txt: "starboard\n", right.txt: "port side\n" } }
    solution: mv left.txt t && mv right.txt left.txt && mv t right.txt
  - id: swap-2
    kind: swap
    split: test
    prompt: I mixed up the names of question.md and answer.md when saving them. Exchange the two.
    files: { question.md: "Lima\n", answer.md: "Capital of Peru?\n" }
    expect: { files: { question.md: "Capital of Peru?\n", answer.md: "Lima\n" } }
    solution: mv question.md t && mv answer.md question.md && mv t answer.md
  - id: swap-3
    kind: swap
    split: test
    prompt: Time to fail over. Have live.cfg and standby.cfg trade places, losing neither one's text.
    files: { live.cfg: "pool blue\n", standby.cfg: "pool amber\n" }
    expect: { files: { live.cfg: "pool amber\n", standby.cfg: "pool blue\n" } }
    solution: mv live.cfg t && mv standby.cfg live.cfg && mv t standby.cfg

  - id: deduplicate-1
    kind: deduplicate
    split: test
    prompt: List each distinct line of visits.txt once in visitors.txt, in order of first appearance.
    files: { visits.txt: "Zoe\nAbe\nZoe\nMia\nAbe\n" }
    expect: { files: { visits.txt: "Zoe\nAbe\nZoe\nMia\nAbe\n", visitors.txt: "Zoe\nAbe\nMia\n" } }
    solution: awk '!s[$0]++' visits.txt > visitors.txt
  - id: deduplicate-2
    kind: deduplicate
    split: test
    prompt: Collapse each run of identical neighbouring lines in door.log to one line, with the output going to transitions.log.
    files: { door.log: "shut\nshut\najar\nshut\n" }
    expect: { files: { door.log: "shut\nshut\najar\nshut\n", transitions.log: "shut\najar\nshut\n" } }
    solution: uniq door.log > transitions.log
  - id: deduplicate-3
    kind: deduplicate
    split: test
    prompt: Repeats have crept into labels.txt. Clear them from that file, retaining the earliest of each line and the original order.
    files: { labels.txt: "urgent\nbug\nurgent\nidea\nbug\n" }
    expect: { files: { labels.txt: "urgent\nbug\nidea\n" } }
    solution: awk '!s[$0]++' labels.txt > t && mv t labels.txt
