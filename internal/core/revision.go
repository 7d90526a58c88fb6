package core

// RevisesTrailer is in each revision's commit. Its value is the hash of the commit that is revised,
// and then that commit's subject, by which the two are still tied after a rebase.
const RevisesTrailer = "Hench-Revises: "
