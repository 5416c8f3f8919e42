create or replace function kernel.add_notice_service(listener integer, address text, kind text)
returns void
language plpgsql
as $$
declare
  stem text := lower(coalesce(kind, split_part(address, '://', 1)));
begin
  if address !~ '^[A-Za-z0-9]+://[^\u0001-\u001f]*$' or length(address) > 2000 or stem !~ '^[a-z0-9][a-z0-9-]{0,39}$'
  then
    raise 'that is not a service''s URL and name'
      using errcode = 'KJW16', hint = 'give one line like ntfys://TOPIC, and a name of letters, digits and hyphens';
  end if;
  insert into kernel.notice_service (listener_id, name, url)
  select listener, free.name, address
  from generate_series(1, (select count(*) + 2 from kernel.notice_service s where s.listener_id = listener)) n,
    concat(stem, '-' || nullif(n, 1)) free (name)
  where free.name <> 'webhook' and not exists (
    select from kernel.notice_service s where s.listener_id = listener and (s.name = free.name or s.url = address)
  )
  order by n limit 1;
end $$;

comment on function kernel.add_notice_service is
  'Add a service under the first free name of ntfy, ntfy-2 and so on. The caller has locked the listener.';
