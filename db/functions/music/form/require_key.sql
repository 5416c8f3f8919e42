create or replace function kernel.require_key(key text)
returns text
language plpgsql immutable
as $$
begin
  if key !~ '^[A-G][#b]? ?([mM]|([mM]aj|[mM]in|[iI]on|[dD]or|[pP]hr|[lL]yd|[mM]ix|[aA]eo|[lL]oc)[a-z]{0,7})?$' then
    raise '% is not a key', to_json(left(key, 100)) using errcode = 'KJM17', hint = 'write it like C, F#m, Bb or Ddor';
  end if;
  return key;
end $$;

comment on function kernel.require_key is 'Return a key that a band can play in, or null.';
