-- An analyst runs code that it has just written, many times over, so it does that unasked and confined.
select kj.set_context('.', sandbox => true) from kj.context('.') where not sandbox;
