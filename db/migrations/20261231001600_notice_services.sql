-- migrate:up

alter table kernel.listener
  -- Where their browser reaches the console. With none, a link names the API of the kernel that sends it.
  add column console text,
  add column shows_commands boolean not null default false;

-- A service that Apprise reaches. Any part of its URL may be the credential, so no view shows any of it.
create table kernel.notice_service (
  listener_id integer not null references kernel.listener on delete cascade,
  name text not null,
  url text not null,
  primary key (listener_id, name)
);

alter table kernel.notice_post
  drop constraint notice_post_pkey,
  add column id bigint generated always as identity primary key,
  -- Null for the listener's webhook.
  add column service text,
  add column most_attempts integer not null default 8,
  add column outcome text constraint a_post_is_delivered_or_withdrawn check (outcome in ('delivered', 'withdrawn')),
  add foreign key (listener_id, service) references kernel.notice_service on delete cascade,
  add constraint a_notice_goes_to_each_place_once unique nulls not distinct (listener_id, service, notice_id);
create index on kernel.notice_post (notice_id);

update kernel.notice_post set outcome = 'delivered' where due_at is null and error is null and attempts > 0;

-- migrate:down
delete from kernel.notice_post where service is not null;
drop index kernel.notice_post_notice_id_idx;
alter table kernel.notice_post
  drop column id cascade, drop column service cascade, drop column most_attempts cascade, drop column outcome cascade,
  add primary key (listener_id, notice_id);
drop table kernel.notice_service cascade;
alter table kernel.listener drop column console cascade, drop column shows_commands cascade;
