package zookeeper

// HandoffRecipe lets tests wrap the claims of NewHandoff, and shorten its lines.
var HandoffRecipe = handoffRecipe
