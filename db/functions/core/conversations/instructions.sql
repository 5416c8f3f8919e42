create or replace function kernel.instructions(target bigint)
returns text
language plpgsql stable
as $$
begin
  return (
    select coalesce(string_agg(kernel.content(r), e'\n\n' order by r.position), '')
    from kernel.revisions(target) r
    where not r.excluded and (select b.kind from kernel.block b where b.id = r.block_id) = 'instruction'
  );
end $$;

comment on function kernel.instructions is 'A context''s instruction blocks, joined into one system prompt.';
