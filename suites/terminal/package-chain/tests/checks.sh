gives "the list of packages" "$(sort /app/installed | xargs)" 'base canvas charts colours numbers scales'
gives "the package that came last" "$(tail -n 1 /app/installed)" charts
