create or replace function kernel.arrived(
  wanted text, named text, is_optional boolean default false, out id bigint, out uid uuid
)
language plpgsql stable strict
as $$
begin
  select a.local_id, a.local_uid into id, uid from kernel.arrival a
  where a.xact = pg_current_xact_id() and a.type = wanted and a.key = named;
  if not (found or is_optional) then
    perform kernel.refuse_export(format('it refers to the %s %s, and does not hold it', wanted, to_json(named)));
  end if;
end $$;

comment on function kernel.arrived is
  'What a record of the export is called here. Every reference goes through this, so none can reach a row of our own.';
