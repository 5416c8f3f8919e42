create or replace function kernel.phrase_from(t kernel.track, beat double precision)
returns bigint
language plpgsql stable
as $$
declare
  n bigint := kernel.phrase_of(t, beat);
begin
  return case when (kernel.phrase(t, n)).beat < beat then n + 1 else n end;
end $$;

comment on function kernel.phrase_from is 'The first phrase of a track that begins at a beat or after it.';
