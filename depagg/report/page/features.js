// UD's universal features and their values, from https://universaldependencies.org/u/feat/.

// The usual reading of a shared value comes first: Sub is a mood sooner than a case.
const VALUES = {
  Number: "Sing Plur Dual Tri Pauc Grpa Grpl Inv Count Ptan Coll",
  Gender: "Masc Fem Neut Com",
  Person: "1 2 3 0 4",
  Mood: "Ind Imp Sub Cnd Pot Jus Prp Qot Opt Des Nec Irr Adm Int",
  Tense: "Pres Past Fut Imp Pqp",
  Degree: "Pos Cmp Sup Abs Equ Dim Aug",
  VerbForm: "Fin Inf Part Ger Conv Sup Gdv Vnoun",
  Polarity: "Neg Pos",
  PronType: "Prs Art Dem Ind Int Rel Neg Tot Rcp Emp Exc",
  Definite: "Def Ind Spec Cons Com",
  Aspect: "Imp Perf Prog Prosp Hab Iter",
  Voice: "Act Pass Mid Cau Rcp Antip Dir Inv Lfoc Bfoc",
  Case:
    "Nom Acc Gen Dat Loc Ins Voc Abl Erg Abs Par Dis Ess Tra Com Abe Ine Ill Ela Add Ade All " +
    "Sub Sup Del Lat Per Tem Ter Cau Ben Cns Cmp Equ Sbe Sbl Spl",
  NumType: "Card Ord Mult Frac Sets Dist Range",
  Animacy: "Anim Inan Hum Nhum",
  Polite: "Form Infm Elev Humb",
  Evident: "Fh Nfh",
  Clusivity: "In Ex",
  Poss: "Yes",
  Reflex: "Yes",
  Foreign: "Yes",
  Abbr: "Yes",
  Typo: "Yes",
};

export const UNIVERSAL_FEATURES = Object.entries(VALUES).flatMap(([name, values]) =>
  values.split(" ").map((value) => `${name}=${value}`),
);
