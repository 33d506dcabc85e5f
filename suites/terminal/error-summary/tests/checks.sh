holds /app/out/errors.txt $'mailer 4\nbilling 3\nauth 1'
