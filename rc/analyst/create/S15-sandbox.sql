-- An analyst runs code that it has just written, many times over, so it does that unasked and confined.
-- A rebind leaves the sandbox as a person has since set it.
select kj.set_context('.', sandbox => true) from kj.context('.') where not sandbox and not is_set_up;
