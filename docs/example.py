"""Fit and prune a tree on the Wisconsin breast cancer data, beside scikit-learn's own."""

from time import perf_counter

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier

from cartlite import CARTClassifier, CARTClassifierCV, export_text

data = load_breast_cancer()
X, X_test, y, y_test = train_test_split(data.data, data.target, random_state=0)
peer = DecisionTreeClassifier(random_state=0)
alphas = peer.cost_complexity_pruning_path(X, y).ccp_alphas.clip(0)
pruned = CARTClassifierCV(rule="1se")
models = {
    "DecisionTreeClassifier": peer,
    "CARTClassifier": CARTClassifier(),
    "GridSearchCV(DecisionTreeClassifier)": GridSearchCV(peer, {"ccp_alpha": alphas}),
    'CARTClassifierCV(rule="1se")': pruned,
}

print(f"{'':38}{'fit':>9}{'leaves':>8}{'test accuracy':>15}")
for name, model in models.items():
    start = perf_counter()
    model.fit(X, y)
    milliseconds = 1000 * (perf_counter() - start)
    leaves = getattr(model, "best_estimator_", model).get_n_leaves()
    print(f"{name:38}{milliseconds:6.0f} ms{leaves:8}{model.score(X_test, y_test):15.3f}")

print(f"\nPruned at ccp_alpha={pruned.ccp_alpha_:.4f}:\n")
print(export_text(pruned, feature_names=data.feature_names, class_names=data.target_names))
