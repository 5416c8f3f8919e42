create or replace function kernel.carry_out_deletion(doomed bigint[], dry_run boolean)
returns kj.deletion
language plpgsql
as $$
declare
  done kj.deletion := (null, '{}', 0, 0, 0, 0, 0, 0, 0, 0, '{}', '{}', '{}');
begin
  if doomed = '{}' then
    return done;
  end if;
  -- A preview is the deletion itself, taken back, so the two cannot disagree.
  done := kernel.erase_contexts(doomed);
  done.spared := '{}';
  if dry_run is not false then
    done.id := null;
    raise sqlstate 'PDRY0';
  end if;
  return done;
exception when sqlstate 'PDRY0' then
  return done;
end $$;

comment on function kernel.carry_out_deletion is 'Delete contexts that are locked for it, or only say what would go.';
