create or replace function kernel.require_chords(chords text[])
returns text[]
language plpgsql immutable
as $$
declare
  chord text := '([A-G][#b]?(maj|min|dim|aug|sus|add|alt|no|6/9|[mM0-9#b+(),-]){0,16}(/[A-G][#b]?)?|N\.C\.)';
  wrong text := (
    select coalesce(bar, '') from unnest(chords) bar
    where coalesce(bar, '') !~ format('^%s( %1$s){0,7}$', chord) limit 1
  );
begin
  if wrong is not null or array_ndims(chords) > 1 then
    raise '% is not a bar of chords', to_json(left(wrong, 100))
      using errcode = 'KJM18', hint = 'write chords like Am, F#m7b5, C6/9, C/G or N.C., up to eight in a bar';
  end if;
  perform kernel.require_between('the bars of chords', coalesce(cardinality(chords), 0), 0, 256);
  return chords[:];
end $$;

comment on function kernel.require_chords is 'Return chords that are spelled plainly, one element a bar, or null.';
