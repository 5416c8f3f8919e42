create or replace function kernel.rarity(term tsquery, common integer)
returns double precision
language plpgsql stable set enable_seqscan = off
as $$
begin
  return ln(2.0 * common / greatest(1, (
    select count(*) from (select from kernel.passage p where p.words @@ term limit common) counted
  )));
end $$;

comment on function kernel.rarity is
  'A term''s weight, which Postgres''s own ranking lacks: ln 2 if `common` passages have it, and more the fewer do.';
