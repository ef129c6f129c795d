"""Timing Weka inside one warm JVM, without its start-up or its file reading."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import run_program

JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")

# The arguments are the task, the budget and the files. It prints a line for each timing.
_PROGRAM = """
import java.io.*;
import java.util.*;
import java.util.concurrent.Callable;
import weka.attributeSelection.*;
import weka.classifiers.Classifier;
import weka.classifiers.trees.*;
import weka.filters.Filter;
import weka.filters.supervised.attribute.Discretize;
import weka.core.Instances;

public class Timer {
  static Instances read(String path) throws Exception {
    Instances rows = new Instances(new BufferedReader(new FileReader(path)));
    rows.setClassIndex(rows.numAttributes() - 1);
    return rows;
  }

  static Object work(String task, Instances rows) throws Exception {
    if (task.equals("j48") || task.equals("random-tree")) {
      Classifier tree = task.equals("j48") ? new J48() : new RandomTree();
      tree.buildClassifier(rows);
      return tree;
    }
    if (task.equals("mdlp")) {
      Discretize filter = new Discretize();
      filter.setInputFormat(rows);
      return Filter.useFilter(rows, filter);
    }
    CfsSubsetEval merit = new CfsSubsetEval();
    merit.buildEvaluator(rows);
    GeneticSearch genetic = new GeneticSearch();
    genetic.setPopulationSize(50);
    genetic.setMaxGenerations(100);
    ASSearch search = task.equals("cfs") ? new BestFirst() : genetic;
    return merit.postProcess(search.search(merit, rows));
  }

  static Object result;

  static List<Double> repeat(Callable<Object> work, double budget) throws Exception {
    List<Double> times = new ArrayList<>();
    for (double spent = 0; spent < budget; spent += times.get(times.size() - 1)) {
      long start = System.nanoTime();
      result = work.call();
      times.add((System.nanoTime() - start) / 1e9);
    }
    Collections.sort(times);
    return times;
  }

  public static void main(String[] arguments) throws Exception {
    String task = arguments[0];
    double budget = Double.parseDouble(arguments[1]);
    Instances first = read(arguments[2]);
    Instances few = new Instances(first, 0, Math.min(5000, first.numInstances()));
    repeat(() -> work(task, few), budget);
    for (int at = 2; at < arguments.length; at++) {
      Instances rows = read(arguments[at]);
      List<Double> times = repeat(() -> work(task, rows), budget);
      StringBuilder line = new StringBuilder("" + times.get((times.size() - 1) / 2));
      if (result instanceof J48 && at + 1 < arguments.length) {
        Instances test = read(arguments[++at]);
        for (int row = 0; row < test.numInstances(); row++)
          line.append(" " + (int) ((J48) result).classifyInstance(test.instance(row)));
      } else if (result instanceof int[]) {
        for (int column : (int[]) result) line.append(" " + column);
      }
      System.out.println(line);
    }
  }
}
"""


def _write_arff(path: Path, features: pd.DataFrame, labels: pd.Series) -> None:
    """Categories, and `labels`, which must be one too, are written as their codes."""
    columns = [column for _, column in features.items()] + [labels]
    header, cells = ["@relation rows"], []
    for j, column in enumerate(columns):
        kind = "numeric"
        if isinstance(column.dtype, pd.CategoricalDtype):
            kind = "{" + ",".join(map(str, range(len(column.cat.categories)))) + "}"
            column = column.cat.codes.where(column.notna())
        header.append(f"@attribute x{j} {kind}")
        cells.append(column.to_numpy(float))
    lines = (",".join(map(repr, row)) + "," for row in np.column_stack(cells).tolist())
    rows = (line.replace(".0,", ",").replace("nan", "?")[:-1] for line in lines)
    path.write_text("\n".join([*header, "@data", *rows, ""]))


def run_weka(
    task: str,
    tables: list[tuple[pd.DataFrame, pd.Series]],
    budget: float,
    timeout: float | None = None,
) -> list[tuple[float, list[int]]]:
    """The median time of a task at Weka's defaults on each table, and its answer.

    "j48" takes training and test tables in turn, and answers with the predicted class codes.
    "cfs" and "cfs-ga" answer with the selected columns; "mdlp" and "random-tree" with nothing.
    The JVM first warms up on the start of the first table for `budget` seconds, and each task is
    then repeated for as long. The genetic search has our population and generations.
    """
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "Timer.java")
        program.write_text(_PROGRAM)
        paths = [Path(folder, f"{number}.arff") for number in range(len(tables))]
        for path, table in zip(paths, tables, strict=True):
            _write_arff(path, *table)
        java = "java", "-Xmx4g", "-cp", JAR, program
        output = run_program(*java, task, str(budget), *paths, timeout=timeout)
    answers = [line.split() for line in output.splitlines()]
    return [(float(seconds), list(map(int, answer))) for seconds, *answer in answers]
