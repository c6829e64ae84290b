# Grow, cross-validate and prune with rpart. Prints seconds, leaves and the held-out score.
# Arguments: training file, held-out file, columns, method. Files hold rows of doubles, target last.
library(rpart)
args <- commandArgs(trailingOnly = TRUE)
columns <- as.integer(args[3])
method <- args[4]

read_table <- function(path) {
  cells <- matrix(readBin(path, "double", file.size(path) / 8), ncol = columns + 1, byrow = TRUE)
  y <- cells[, columns + 1]
  data.frame(cells[, seq_len(columns)], y = if (method == "class") factor(y) else y)
}
train <- read_table(args[1])
test <- read_table(args[2])

set.seed(0)
seconds <- system.time(
  fit <- rpart(y ~ ., train, method = method, xval = 5, cp = 0, minsplit = 20, minbucket = 7,
               maxcompete = 0, maxsurrogate = 0)
)[["elapsed"]]

best <- prune(fit, cp = fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
score <- if (method == "class") {
  mean(predict(best, test, type = "class") == test$y)
} else {
  1 - sum((predict(best, test) - test$y)^2) / sum((test$y - mean(test$y))^2)
}
cat(seconds, sum(best$frame$var == "<leaf>"), score, "\n")
