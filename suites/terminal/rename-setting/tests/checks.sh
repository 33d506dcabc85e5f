cd /app/service
gives describe "$(./describe 2>&1)" 'main.internal, then spare.internal; certificate for data.internal'
gives "a search for the old name" "$(grep -rlw db_host .)" ''
holds conf/defaults.conf $'primary_host=localhost\nstandby_db_host=spare.internal\ndb_hostname=data.internal'
