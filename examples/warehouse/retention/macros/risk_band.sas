/* Sorts a score into the bands that the campaign team works with. */
%macro risk_band(score, into, high=0.7, medium=0.4);
    length &into $6;
    if &score >= &high then &into = 'high';
    else if &score >= &medium then &into = 'medium';
    else &into = 'low';
%mend risk_band;
