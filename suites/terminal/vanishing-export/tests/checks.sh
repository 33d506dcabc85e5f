holds /app/handover/members.csv $'id,name\n101,Harbour Books\n102,Lime Florist\n104,Oak Street Bakery'
