import assert from "node:assert/strict";
import { test } from "node:test";

import { featuresFault, relationFault, tagFault, tidyFeatures } from "../../../depagg/report/page/labels.js";

const UD = {
  relations: ["obl", "root"],
  tags: ["NOUN"],
  features: ["Case=Nom"],
  unusedFeatures: [],
  rootLabel: "root",
  isUD: true,
};

test("a label typed in another alphabet is refused, unless the scheme is written in it", () => {
  for (const deprel of ["щид", "obl:ефып", "оbl", "ｏｂｌ"])
    assert.match(relationFault(UD, { head: 1, deprel }), /keyboard/);
  assert.match(tagFault(UD, "ТЩГТ"), /keyboard/);
  assert.match(featuresFault({ ...UD, isUD: false }, "Case=Тщь"), /keyboard/);
  assert.equal(relationFault({ ...UD, relations: ["предик", "опред"] }, { head: 1, deprel: "атриб" }), null);
});

test("the root's relation goes with head 0, and a relation of one's own is possible", () => {
  const fault = (head, deprel) => relationFault(UD, { head, deprel });
  for (const arc of [
    [0, "obl"],
    [1, "root"],
    [1, "ROOT"],
    [1, "root:x"],
    [1, "obl:"],
    [1, ""],
  ])
    assert.ok(fault(...arc), arc);
  for (const arc of [
    [0, "root"],
    [1, "obl:mine"],
    [undefined, "obl"],
    [1, undefined],
  ])
    assert.equal(fault(...arc), null);
});

test("features are tidied into UD's form, and what is no feature is refused", () => {
  assert.equal(tidyFeatures(UD, "Number = Sing case=nom| NumType=Card|"), "Case=Nom|Number=Sing|NumType=Card");
  assert.equal(tidyFeatures(UD, " "), "_");
  assert.equal(featuresFault(UD, "Case=Acc,Nom|Number[psor]=Sing"), null);
  assert.match(featuresFault(UD, "Nom"), /no feature/);
  assert.match(featuresFault(UD, "Case=Acc|Case=Nom"), /twice/);
});

test("a feature completes by name, by value or by both, but one written in full stays", () => {
  const scheme = { ...UD, features: ["Case=Nom", "Number=Sing", "Number=Plur", "PronType=Int,Rel"] };
  for (const typed of ["plur", "pl", "n=p", "number=plur"]) assert.equal(tidyFeatures(scheme, typed), "Number=Plur");
  assert.equal(tidyFeatures(scheme, "num"), "Number=Sing");
  assert.equal(tidyFeatures(scheme, "PronType=Int"), "PronType=Int");
  assert.equal(tidyFeatures(scheme, "Case=Nom|Number=Sing|pl", ["Case=Nom", "Number=Sing"]), "Case=Nom|Number=Plur");
  assert.equal(tidyFeatures({ ...scheme, isUD: false }, "pl"), "pl");
});
