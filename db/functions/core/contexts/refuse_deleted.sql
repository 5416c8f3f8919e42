create or replace function kernel.refuse_deleted(target bigint)
returns void
language plpgsql
as $$
declare
  label text := (select c.label from kernel.context c where c.id = target and c.deleted_at is not null);
begin
  if label is not null then
    raise '% has been deleted', to_json(label) using errcode = 'KJO10', hint = 'see `kj context list`';
  end if;
end $$;

comment on function kernel.refuse_deleted is 'Refuse a context that was deleted while the caller waited for its lock.';
